//! Parses only the metadata that the operator reads.
//!
//! An object's `managedFields` take more memory when parsed than all the rest of it.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::ObjectMeta;
use serde::{Deserialize, Deserializer};

use crate::api::label;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MinimalMetadata {
    name: Option<String>,
    namespace: Option<String>,
    resource_version: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
    owner_references: Option<Vec<OwnerReference>>,
}

/// Parses the metadata that the operator reads. Name it in `#[serde(deserialize_with)]`.
pub fn lean<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    let MinimalMetadata {
        name,
        namespace,
        resource_version,
        labels,
        mut annotations,
        owner_references,
    } = MinimalMetadata::deserialize(deserializer)?;
    if let Some(annotations) = &mut annotations {
        annotations.retain(|key, _| key.starts_with(label::PREFIX));
    }
    Ok(ObjectMeta {
        name,
        namespace,
        resource_version,
        labels,
        annotations,
        owner_references,
        ..ObjectMeta::default()
    })
}
