//! The few fields of a CronJob that the operator reads.

use k8s_openapi::api::batch::v1 as batch;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use serde::Deserialize;

use super::metadata;
use super::pod::Pod;
use crate::api::Workload;

pub const CRONJOB: &str = "CronJob";

#[derive(Debug, Clone, Default, Deserialize, Resource)]
#[resource(inherit = batch::CronJob)]
#[serde(default)]
pub struct CronJob {
    #[serde(deserialize_with = "metadata::lean")]
    metadata: ObjectMeta,
    spec: Spec,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    suspend: bool,
    job_template: JobTemplate,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct JobTemplate {
    spec: JobSpec,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct JobSpec {
    template: Pod,
}

impl CronJob {
    pub fn is_suspended(&self) -> bool {
        self.spec.suspend
    }

    pub fn images(&self) -> Vec<String> {
        self.spec.job_template.spec.template.images()
    }

    pub fn workload(&self, label_keys: &[String]) -> Workload {
        let labels = self.spec.job_template.spec.template.chosen_labels(label_keys);
        Workload { kind: CRONJOB.into(), name: self.name_any(), labels, ..Workload::default() }
    }
}
