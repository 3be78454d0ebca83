//! Adds Docker Hub's real counts to PopularityReports, if the administrator allows asking.

use std::sync::Arc;

use kube::api::{Patch, PatchParams};
use layerprint_popularity::hub::Repository;
use serde_json::json;

use super::state::is_fresh;
use super::store::Store;
use super::{Context, Error, Key};
use crate::api::PopularityReport;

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
        context.stored(&api.patch_status(&store.name, &PatchParams::default(), &patch).await?);
    }
    Ok(())
}
