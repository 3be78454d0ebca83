//! The Python packages that a cluster runs and its model has yet to confirm.

use std::collections::BTreeSet;

use kube::Client;

use crate::api;
use crate::ecosystem::python::index::Lead;
use crate::fingerprint::Model;
use crate::inventory::Evidence;

/// Reads `namespaces`, or with none the whole cluster. `models` are what the operator has.
pub async fn leads(
    client: &Client,
    namespaces: &[String],
    models: &[Model],
) -> Result<Vec<Lead>, api::Error> {
    let mut leads = BTreeSet::new();
    let mut note = |package| leads.extend(Lead::of(&package));
    if namespaces.is_empty() {
        api::for_each_package(client, None, &mut note).await?;
    }
    for namespace in namespaces {
        api::for_each_package(client, Some(namespace), &mut note).await?;
    }
    let next_step = |lead: Lead| match lead.evidence {
        _ if !models.iter().any(|model| lead.is_known_to(model)) => Some(lead),
        Evidence::Declared | Evidence::Conflict => None,
        // The release that it hints at was learned, and did not settle it.
        _ => Some(lead.without_hint()),
    };
    Ok(leads.into_iter().filter_map(next_step).collect())
}
