//! Sends each inventory to Dependency-Track once, and tells it which digests still run.
//!
//! Annotations record both, so that a restart repeats neither.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use layerprint_scanner::dependency_track::{Client, Project};
use layerprint_scanner::export::{Document, Format};
use serde_json::json;

use super::key::repository;
use super::store::{Store, packages};
use super::{Context, Error, Key};
use crate::api::{ContainerSBOM, Report, label};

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
    // `Store::read` would tell the index, which would queue this upload again.
    let api = context.api::<ContainerSBOM>(&key.namespace);
    let Some(report) = api.get_opt(&store.name).await? else { return Ok(()) };
    let (checksum, image) = (report.checksum().cloned(), report.image().image.clone());
    let running = report.usage().is_some_and(|usage| usage.running);
    let project = format!("{}/{}", key.namespace, repository(&image));

    if report.annotations().get(label::UPLOADED) != checksum.as_ref() {
        let Some((version, document)) = document(&context, &store, report).await? else {
            return Ok(());
        };
        let receipt = server.upload(Project { name: &project, version: &version }, &document).await;
        context.metrics.upload(if receipt.is_ok() { "uploaded" } else { "failed" });
        receipt?;
        annotate(&context, &key, &store, label::UPLOADED, checksum).await?;
    }
    let versions = context.index().running_manifests(&key.namespace, repository(&image));
    keep_active(server, &project, &versions).await?;
    annotate(&context, &key, &store, label::UPLOADED_RUNNING, Some(running.to_string())).await
}

/// Returns the project's version and its SBOM, or `None` if the report cannot be read.
async fn document(
    context: &Context,
    store: &Store<'_>,
    report: ContainerSBOM,
) -> Result<Option<(String, Vec<u8>)>, Error> {
    let created = report.creation_timestamp().map_or_else(Timestamp::now, |time| time.0);
    let (digest, _grant) =
        (report.image().digest.clone(), context.reserve_memory(packages(&report)).await?);
    let Some(contents) = store.contents(report).await? else { return Ok(None) };
    // Dependency-Track finds vulnerabilities by itself.
    let mut document = Vec::new();
    Document { sbom: &contents.sbom, assessment: None, created }
        .write(Format::CyclonedxJson, &mut document)?;
    Ok(Some((contents.sbom.image.digest.unwrap_or(digest), document)))
}

async fn keep_active(server: &Client, project: &str, versions: &[String]) -> Result<(), Error> {
    let versions: Vec<_> = versions.iter().map(String::as_str).collect();
    match server.keep_active(project, &versions).await {
        // An API key that may only upload is enough for everything else, so this only warns.
        Err(error) if !error.is_transient() => {
            tracing::warn!(project, %error, "could not mark the versions that no longer run");
            Ok(())
        }
        result => Ok(result?),
    }
}

async fn annotate(
    context: &Context,
    key: &Key,
    store: &Store<'_>,
    annotation: &str,
    value: Option<String>,
) -> Result<(), Error> {
    let note = Patch::Merge(json!({"metadata": {"annotations": {annotation: value}}}));
    let api = context.api::<ContainerSBOM>(&key.namespace);
    context.stored(&api.patch(&store.name, &PatchParams::default(), &note).await?);
    Ok(())
}
