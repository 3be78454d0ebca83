//! Feeds the index from the API server's watches.

mod cluster;
mod exceptions;
mod former;
mod mirrors;
mod reports;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use cluster::Node;
use futures::FutureExt;
use k8s_openapi::api::core::v1::Namespace;
use kube::core::PartialObjectMeta;
use mirrors::{ContentSourcePolicy, DigestMirrorSet, TagMirrorSet};
use reports::SbomHead;
use stream::{Exists, RECHECK_ABSENT, Watched, Watcher};
use tokio::task::JoinSet;

use super::cronjob::CronJob;
use super::index::ListingId;
use super::pod::Pod;
use super::{Context, WatchScope};
use crate::api::{ContainerSBOMChunk, NamespaceWatch, PopularityReport, VulnerabilityException};

/// Starts the watches. Every one is marked as listing before this returns.
pub fn start(context: &Arc<Context>, tasks: &mut JoinSet<()>) {
    let nodes = Watcher::<Node>::cluster_wide(context);
    let node_listing = nodes.listing.clone();
    tasks.spawn(nodes.run());
    tasks.spawn(Watcher::<DigestMirrorSet>::cluster_wide(context).run());
    tasks.spawn(Watcher::<TagMirrorSet>::cluster_wide(context).run());
    tasks.spawn(Watcher::<ContentSourcePolicy>::cluster_wide(context).run());

    tasks.spawn(exceptions::expire(Arc::clone(context)));
    tasks.spawn(exceptions::announce(Arc::clone(context)));
    tasks.spawn(exceptions::readmit(Arc::clone(context)));

    let namespaces = match &context.config.scope {
        WatchScope::Listed(names) => {
            tasks.spawn(former::follow(Arc::clone(context)));
            tasks.spawn(cluster::poll_labels(Arc::clone(context), names.clone()));
            tasks.spawn(Watcher::<VulnerabilityException>::in_operator_namespace(context).run());
            names.iter().map(|name| Some(name.as_str())).collect()
        }
        WatchScope::Cluster => {
            tasks.spawn(Watcher::<Namespace>::cluster_wide(context).run());
            vec![None]
        }
        WatchScope::Selected(selector) => {
            tasks.spawn(Watcher::<Namespace>::cluster_wide(context).selecting(selector).run());
            vec![None]
        }
    };
    for namespace in namespaces {
        watch_results(context, namespace, tasks);
        tasks.spawn(Watcher::<CronJob>::within(context, namespace).run());
        // Pods that came before their nodes would each have to be filed twice.
        let pods = Watcher::<Pod>::within(context, namespace).run();
        tasks.spawn(listed(Arc::clone(context), node_listing.clone()).then(|()| pods));
    }
}

/// Starts the watches of layerprint's own kinds.
fn watch_results(context: &Arc<Context>, namespace: Option<&str>, tasks: &mut JoinSet<()>) {
    tasks.spawn(Watcher::<SbomHead>::within(context, namespace).run());
    tasks.spawn(Watcher::<PopularityReport>::within(context, namespace).run());
    tasks.spawn(Watcher::<PartialObjectMeta<ContainerSBOMChunk>>::within(context, namespace).run());
    tasks.spawn(Watcher::<NamespaceWatch>::within(context, namespace).run());
    if namespace != Some(&context.leases.namespace) {
        tasks.spawn(Watcher::<VulnerabilityException>::within(context, namespace).run());
    }
}

async fn listed(context: Arc<Context>, listing: ListingId) {
    while context.index().is_listing(&listing) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
