//! The `NamespaceWatch` resource, which tells a tenant that no report means no image.
//!
//! It changes only when its facts do. The Leases that it names show that the operator is still
//! alive, so a quiet cluster costs no write for each namespace.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workload;

/// Which operator watches the namespace, and what it could not report. The operator writes it.
#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "layerprint.dev",
    version = "v1alpha1",
    kind = "NamespaceWatch",
    plural = "namespacewatches",
    namespaced,
    derive = "PartialEq",
    doc = "Says that an operator watches this namespace, and which images in use have no report.",
    printcolumn(name = "Operator", type_ = "string", json_path = ".spec.operator.namespace"),
    printcolumn(name = "Watched", type_ = "boolean", json_path = ".spec.watched"),
    printcolumn(name = "Unreported", type_ = "integer", json_path = ".spec.unreportedCount"),
    printcolumn(name = "Age", type_ = "date", json_path = ".spec.since")
)]
#[serde(rename_all = "camelCase")]
pub struct NamespaceWatchSpec {
    /// Where the operator's Leases are. It is alive while one of them is.
    pub operator: OperatorLeases,
    /// False once the namespace has left the operator's targets. Its reports then only age.
    pub watched: bool,
    /// Since when its Pods have been watched.
    pub since: Time,
    /// How long reports and workloads are kept after they were last seen.
    pub retention_seconds: u64,
    /// The Namespace's labels that the administrator has chosen to record, such as `team`. Each
    /// counts for the workloads here that have no label of that key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The number of images in use that have no ContainerSBOM.
    #[serde(default)]
    pub unreported_count: u32,
    /// Those images. The list is cut at 64 KiB.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreported: Vec<UnreportedImage>,
}

/// The Leases of one operator's replicas.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OperatorLeases {
    /// The namespace that they are in.
    pub namespace: String,
    /// The operator's name, which stays when its targets change.
    pub name: String,
    /// Their `layerprint.dev/group` label, which changes with the targets.
    pub group: String,
}

impl OperatorLeases {
    /// Returns whether both belong to the same operator, whatever its targets were.
    pub fn is_same_operator(&self, other: &Self) -> bool {
        self.namespace == other.namespace && self.name == other.name
    }

    /// Returns the name of the group's `NamespaceWatch` objects.
    pub fn watch_name(&self) -> String {
        let id = super::checksum(format!("{} {}", self.namespace, self.group).as_bytes());
        format!("{}-{id:.10}", self.name)
    }
}

/// An image in use that has no ContainerSBOM.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnreportedImage {
    /// The image as its workload names it.
    pub image: String,
    /// Its digest. Absent if no node has run it yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The workloads that use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<Workload>,
    /// Why it has no report.
    pub cause: String,
}
