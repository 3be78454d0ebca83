//! Sends each inventory to Dependency-Track once. An annotation records that it was sent.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use super::key::repository;
use super::store::Store;
use super::{Context, Error, Key};
use crate::api::{ContainerSBOM, label};
use crate::dependency_track::Project;
use crate::export::{Document, Format};

pub async fn upload(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let is_needed = context
        .index()
        .mine(&key)
        .and_then(|entry| entry.sbom.as_ref())
        .is_some_and(|facts| !facts.is_uploaded);
    let store = Store::open(&context, &key).filter(|_| is_needed);
    let (Some(server), Some(store)) = (&context.config.dependency_track, store) else {
        return Ok(());
    };
    // Read past the store, whose note to the index would queue this again.
    let api = context.api::<ContainerSBOM>(&key.namespace);
    let Some(report) = api.get_opt(&store.name).await? else { return Ok(()) };
    let checksum = report.checksum().cloned();
    let created = report.creation_timestamp().map_or_else(Timestamp::now, |time| time.0);
    let Some(contents) = store.contents(report).await? else { return Ok(()) };

    // Dependency-Track finds vulnerabilities by itself.
    let mut document = Vec::new();
    Document { sbom: &contents.sbom, assessment: None, created }
        .write(Format::CyclonedxJson, &mut document)?;
    let name = format!("{}/{}", key.namespace, repository(&contents.sbom.image.name));
    let version = contents.sbom.image.digest.as_deref().unwrap_or(&key.digest);
    let receipt = server.upload(Project { name: &name, version }, &document).await;
    context.metrics.upload(if receipt.is_ok() { "uploaded" } else { "failed" });
    receipt?;

    let note = Patch::Merge(json!({"metadata": {"annotations": {label::UPLOADED: checksum}}}));
    store.stored(&api.patch(&store.name, &PatchParams::default(), &note).await?);
    Ok(())
}
