//! What each watched kind means to the index.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self as core, Namespace};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use serde::Deserialize;

use super::{Exists, Watched};
use crate::api::record::{Coverage, Summary};
use crate::api::{
    ContainerSBOM, ContainerSBOMSpec, ContainerSBOMStatus, PackageSummary, PopularityReport,
    ScanRecord, Usage,
};
use crate::operator::index::{Indexed, key_of};
use crate::operator::pod::Pod;
use crate::operator::{Context, metadata};

impl Watched for Pod {
    fn apply(self, context: &Context) {
        context.change(|index| index.apply_pod(&self, Timestamp::now()));
    }

    fn delete(self, context: &Context) {
        let namespace = self.namespace().unwrap_or_default();
        context.change(|index| index.remove_pod(&namespace, &self.name_any(), Timestamp::now()));
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_pods(namespace, exists, Timestamp::now()));
    }
}

/// Only those that match the selector are watched.
impl Watched for Namespace {
    fn apply(self, context: &Context) {
        context.change(|index| index.select_namespace(&self.name_any()));
    }

    fn delete(self, context: &Context) {
        let gone = self.name_any();
        Self::retain(context, None, &|_, name| name != gone);
    }

    fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_namespaces(|name| exists("", name), Timestamp::now()));
    }
}

/// A Node's platform, without its long list of images.
#[derive(Debug, Clone, Default, Deserialize, Resource)]
#[resource(inherit = core::Node)]
#[serde(default)]
pub struct Node {
    #[serde(deserialize_with = "metadata::lean")]
    metadata: ObjectMeta,
    status: NodeStatus,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeStatus {
    node_info: NodeInfo,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    operating_system: String,
    architecture: String,
}

impl Watched for Node {
    const IF_ABSENT: Option<&'static str> = Some("multi-platform images cannot be scanned");

    fn apply(self, context: &Context) {
        let NodeInfo { operating_system, architecture } = &self.status.node_info;
        let stated = |info: &String, label| {
            Some(info).filter(|info| !info.is_empty()).or(self.labels().get(label)).cloned()
        };
        if let Some(architecture) = stated(architecture, "kubernetes.io/arch") {
            let os = stated(operating_system, "kubernetes.io/os").unwrap_or_else(|| "linux".into());
            let platform = format!("{os}/{architecture}");
            context.change(|index| index.apply_node(&self.name_any(), &platform, Timestamp::now()));
        }
    }

    fn delete(self, context: &Context) {
        let gone = self.name_any();
        Self::retain(context, None, &|_, name| name != gone);
    }

    fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_nodes(|name| exists("", name)));
    }
}

/// A ContainerSBOM without its lists, which are skipped while parsing.
#[derive(Debug, Clone, Deserialize, Resource)]
#[resource(inherit = ContainerSBOM)]
pub struct SbomHead {
    #[serde(deserialize_with = "metadata::lean")]
    metadata: ObjectMeta,
    spec: ContainerSBOMSpec,
    #[serde(default)]
    status: StatusHead,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct StatusHead {
    conditions: Vec<Condition>,
    usage: Usage,
    scan: Option<ScanRecord>,
    summary: Option<PackageSummary>,
    vulnerabilities: Option<Summary>,
    coverage: Option<Coverage>,
}

impl From<SbomHead> for ContainerSBOM {
    fn from(SbomHead { metadata, spec, status }: SbomHead) -> Self {
        let StatusHead { conditions, usage, scan, summary, vulnerabilities, coverage } = status;
        let rest = ContainerSBOMStatus::default();
        let status = ContainerSBOMStatus {
            conditions,
            usage,
            scan,
            summary,
            vulnerabilities,
            coverage,
            ..rest
        };
        Self { metadata, spec, status: Some(status) }
    }
}

impl Watched for SbomHead {
    /// At most 10 MiB.
    const PAGE_SIZE: u32 = 20;

    fn apply(self, context: &Context) {
        context.change(|index| index.apply_report(&ContainerSBOM::from(self)));
    }

    fn delete(self, context: &Context) {
        forget(context, &ContainerSBOM::from(self));
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_reports::<ContainerSBOM>(namespace, exists));
    }
}

impl Watched for PopularityReport {
    const PAGE_SIZE: u32 = 25;

    fn apply(self, context: &Context) {
        context.change(|index| index.apply_report(&self));
    }

    fn delete(self, context: &Context) {
        forget(context, &self);
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_reports::<Self>(namespace, exists));
    }
}

fn forget<R: Indexed>(context: &Context, report: &R) {
    context.change(|index| index.remove_report::<R>(&key_of(report), &report.name_any()));
}
