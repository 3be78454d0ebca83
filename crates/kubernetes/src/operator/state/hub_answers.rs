//! A cache of Docker Hub's recent pull and star counts.

use std::collections::HashMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use layerprint_popularity::hub::{self, Hub, Repository};
use parking_lot::Mutex;

use crate::api::HubCounts;
use crate::operator::index::HUB_COUNTS_LIFETIME;

/// The last day's answers by repository. They are public, so namespaces can share them.
#[derive(Default)]
pub struct HubAnswers(Mutex<HashMap<String, HubCounts>>);

impl HubAnswers {
    pub async fn get_or_ask(
        &self,
        hub: &Hub,
        repository: &Repository,
    ) -> Result<HubCounts, hub::Error> {
        self.0.lock().retain(|_, counts| is_fresh(counts));
        if let Some(known) = self.0.lock().get(&repository.to_string()) {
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
        self.0.lock().insert(repository.to_string(), counts.clone());
        Ok(counts)
    }
}

pub fn is_fresh(counts: &HubCounts) -> bool {
    // Answers are reused for half their lifetime, so that one is not due as soon as it is stored.
    counts.asked.0 + HUB_COUNTS_LIFETIME / 2 > Timestamp::now()
}
