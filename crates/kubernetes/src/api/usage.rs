//! Where an image runs, and where it ran.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fit::clip;

/// `kubectl get` can spare this much for a workload on a terminal of 120 columns.
const MAX_HEADLINE_BYTES: usize = 26;

/// Where the image runs in this namespace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Whether the image is in use: by a Pod that has not finished, or by a CronJob that is not
    /// suspended.
    pub running: bool,
    /// When the image was last known to run. Absent while it runs. Retention counts from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Time>,
    /// The number of workloads that use the image, or that used it last.
    pub workload_count: u32,
    /// Those workloads, by kind and name. The list is cut at 40 KiB, or several hundred entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<Workload>,
    /// The other workloads that used it within the retention, the latest first. Both lists
    /// together are cut at 64 KiB.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_workloads: Vec<Workload>,
}

/// What controls a Pod.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    /// Its kind, such as Deployment, or Pod for a Pod that nothing controls.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// The labels of its Pods that the administrator has chosen to record, such as `team`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// When its first Pod with this image started. Absent if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Time>,
    /// When it was last known to use the image. Absent while it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Time>,
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

impl Usage {
    /// Returns the number of workloads that the report had no room to name.
    pub fn unnamed_workloads(&self) -> usize {
        (self.workload_count as usize).saturating_sub(self.workloads.len())
    }

    /// Gives every workload those labels of its Namespace whose keys it lacks.
    #[must_use]
    pub fn with_labels(mut self, of_namespace: &BTreeMap<String, String>) -> Self {
        for workload in self.workloads.iter_mut().chain(&mut self.former_workloads) {
            for (key, value) in of_namespace {
                workload.labels.entry(key.clone()).or_insert_with(|| value.clone());
            }
        }
        self
    }

    /// Returns the workloads whose time from first to last sighting overlaps `period`.
    pub fn workloads_during(
        &self,
        period: RangeInclusive<Timestamp>,
    ) -> impl Iterator<Item = &Workload> {
        self.workloads.iter().chain(&self.former_workloads).filter(move |workload| {
            let last_seen = workload.last_seen.as_ref().or(self.last_seen.as_ref());
            workload.first_seen.as_ref().is_none_or(|first| first.0 <= *period.end())
                && last_seen.is_none_or(|last| *period.start() <= last.0)
        })
    }

    /// Names the first workload and counts the others, as in `Deployment/web +2`.
    pub fn headline(&self) -> Option<String> {
        let first = self.workloads.first()?.to_string();
        let others = match self.workload_count {
            0 | 1 => String::new(),
            count => format!(" +{}", count - 1),
        };
        Some(clip(&first, MAX_HEADLINE_BYTES - others.len()) + &others)
    }
}
