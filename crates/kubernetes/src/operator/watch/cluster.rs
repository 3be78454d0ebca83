//! Applies changes to Pods, CronJobs, Namespaces and Nodes to the index.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self as core, Namespace};
use kube::api::ObjectMeta;
use kube::{Api, Resource, ResourceExt};
use serde::Deserialize;

use super::{Exists, Watched};
use crate::operator::cronjob::CronJob;
use crate::operator::pod::Pod;
use crate::operator::{Context, metadata};

const READ_LABELS_EVERY: Duration = Duration::from_secs(30);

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

impl Watched for CronJob {
    const IF_ABSENT: Option<&'static str> = Some("their images count only while their Pods run");

    fn apply(self, context: &Context) {
        context.change(|index| index.apply_cronjob(&self, Timestamp::now()));
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_cronjobs(namespace, exists, Timestamp::now()));
    }
}

/// With a label selector, only the Namespaces that match it are watched.
impl Watched for Namespace {
    const IF_ABSENT: Option<&'static str> = Some("one without Pods does not show as watched");

    fn apply(self, context: &Context) {
        context.change(|index| {
            index.label_namespace(&self.name_any(), self.labels());
            index.select_namespace(&self.name_any(), Timestamp::now());
        });
    }

    fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_namespaces(|name| exists("", name), Timestamp::now()));
    }
}

/// Reads the labels of listed namespaces, which the operator may get but not watch.
pub async fn poll_labels(context: Arc<Context>, names: BTreeSet<String>) {
    let api = Api::<Namespace>::all(context.client.clone());
    loop {
        for name in &names {
            // A Role in each target is all that the operator needs, so this may be forbidden.
            if let Ok(namespace) = api.get_metadata(name).await {
                context.change(|index| index.label_namespace(name, namespace.labels()));
            }
        }
        tokio::time::sleep(READ_LABELS_EVERY).await;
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

    fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
        context.change(|index| index.retain_nodes(|name| exists("", name)));
    }
}
