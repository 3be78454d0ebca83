//! Adds Docker Hub's real counts to PopularityReports, if the administrator allows asking.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use super::index::HUB_COUNTS_LAST;
use super::store::Store;
use super::{Context, Error, Key, locked};
use crate::api::{HubCounts, PopularityReport};
use crate::popularity::hub::{self, Hub, Repository};

/// The last day's answers by repository. They are public, so namespaces can share them.
#[derive(Default)]
pub struct Answers(Mutex<HashMap<String, HubCounts>>);

pub async fn ask(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let (Some(hub), Some(store)) = (&context.config.hub, Store::open(&context, &key)) else {
        return Ok(());
    };
    let api = context.api::<PopularityReport>(&key.namespace);
    let Some(report) = api.get_opt(&store.name).await? else { return Ok(()) };
    let Some(repository) = Repository::of(&report.spec.image.image) else { return Ok(()) };
    if !report.status.and_then(|status| status.hub).is_some_and(|counts| is_fresh(&counts)) {
        let counts = context.hub_answers.get_or_ask(hub, &repository).await?;
        let patch = Patch::Merge(json!({"status": {"hub": counts}}));
        store.stored(&api.patch_status(&store.name, &PatchParams::default(), &patch).await?);
    }
    Ok(())
}

impl Answers {
    async fn get_or_ask(
        &self,
        hub: &Hub,
        repository: &Repository,
    ) -> Result<HubCounts, hub::Error> {
        locked(&self.0).retain(|_, counts| is_fresh(counts));
        if let Some(known) = locked(&self.0).get(&repository.to_string()) {
            return Ok(known.clone());
        }
        let (pulls, stars) = match hub.counts(repository).await {
            Ok(counts) => (counts.pulls, counts.stars),
            Err(hub::Error::NotFound) => (None, None),
            Err(error) => {
                // The queue has one worker, so this pauses every request.
                if let hub::Error::RateLimited { wait } = &error {
                    tokio::time::sleep(*wait).await;
                }
                return Err(error);
            }
        };
        let counts = HubCounts { asked: Time(Timestamp::now()), pulls, stars };
        locked(&self.0).insert(repository.to_string(), counts.clone());
        Ok(counts)
    }
}

fn is_fresh(counts: &HubCounts) -> bool {
    // Half their life, so that a shared answer is not due again as soon as it is stored.
    counts.asked.0 + HUB_COUNTS_LAST / 2 > Timestamp::now()
}
