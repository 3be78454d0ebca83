//! The PopularityReport resource.

#![expect(clippy::duplicated_attributes, reason = "it takes columns of one type for repeats")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use layerprint_popularity::Report as Popularity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ImageSpec, Usage};

/// Which image the report is about.
#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "layerprint.dev",
    version = "v1alpha1",
    kind = "PopularityReport",
    shortname = "popr",
    category = "layerprint",
    namespaced,
    status = "PopularityReportStatus",
    derive = "PartialEq",
    doc = "How much one image is used in this namespace, and how popular images like it are.",
    selectable = ".spec.digest",
    selectable = ".status.usage.running",
    printcolumn(name = "Rank", type_ = "integer", json_path = ".status.rank"),
    printcolumn(name = "Pods", type_ = "integer", json_path = ".status.pods"),
    printcolumn(name = "Workloads", type_ = "integer", json_path = ".status.usage.workloadCount"),
    printcolumn(name = "Can-Save", type_ = "string", json_path = ".status.estimate.saving.size"),
    printcolumn(name = "Context", type_ = "string", json_path = ".status.estimate.context.name"),
    printcolumn(
        name = "Est-Pulls",
        type_ = "integer",
        json_path = ".status.estimate.pulls.estimate"
    ),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Image", type_ = "string", priority = "1", json_path = ".spec.image"),
    printcolumn(
        name = "Low",
        type_ = "integer",
        priority = "1",
        json_path = ".status.estimate.pulls.low"
    ),
    printcolumn(
        name = "High",
        type_ = "integer",
        priority = "1",
        json_path = ".status.estimate.pulls.high"
    ),
    printcolumn(
        name = "Est-Stars",
        type_ = "integer",
        priority = "1",
        json_path = ".status.estimate.stars.estimate"
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        priority = "1",
        json_path = r#".status.conditions[?(@.type=="Ready")].reason"#
    ),
    printcolumn(
        name = "Hub-Pulls",
        type_ = "integer",
        priority = "1",
        json_path = ".status.hub.pulls"
    ),
    printcolumn(
        name = "Advice",
        type_ = "string",
        priority = "1",
        json_path = ".status.estimate.pulls.advice"
    )
)]
pub struct PopularityReportSpec {
    #[serde(flatten)]
    pub image: ImageSpec,
}

/// The image's use, features and estimated popularity.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PopularityReportStatus {
    /// Ready is True if the report has an estimate, and otherwise gives the reason. Stalled marks a
    /// failure that is not retried, and Outdated results that could not be renewed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Where the image runs in this namespace.
    #[serde(default)]
    pub usage: Usage,
    /// The number of unfinished Pods in this namespace that use the image.
    #[serde(default)]
    pub pods: u32,
    /// Its place among this namespace's images by that number, from 1. Ties share a place. Absent
    /// without Pods.
    pub rank: Option<u32>,
    /// What last estimated the image's popularity.
    pub estimated_by: Option<EstimateRecord>,
    /// How popular images like this one were on Docker Hub. Absent until a scan succeeds.
    pub estimate: Option<Popularity>,
    /// The repository's real counts. Only for an image from Docker Hub, and only if the
    /// administrator lets the operator ask.
    pub hub: Option<HubCounts>,
}

/// What made an estimate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EstimateRecord {
    /// The release of layerprint. Another release estimates again.
    pub release: String,
    /// The id of the estimators. Others estimate again.
    pub estimators: String,
}

/// What Docker Hub says of a repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HubCounts {
    /// When Docker Hub was asked, which is daily while the image runs.
    pub asked: Time,
    /// The pulls of all its tags. Absent if Docker Hub does not say, as for a private repository.
    #[serde(default)]
    pub pulls: Option<u64>,
    /// Its stars. Absent if Docker Hub does not say.
    #[serde(default)]
    pub stars: Option<u64>,
}
