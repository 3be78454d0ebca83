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
use stream::{Exists, RECHECK_ABSENT, Watch, Watched};
use tokio::task::JoinSet;

use super::cronjob::CronJob;
use super::index::ListingId;
use super::pod::Pod;
use super::{Context, WatchScope};
use crate::api::{ContainerSBOMChunk, NamespaceWatch, PopularityReport, VulnerabilityException};

/// Marks every watch as listing before it returns.
pub fn start(context: &Arc<Context>, tasks: &mut JoinSet<()>) {
    let nodes = Watch::<Node>::cluster_wide(context);
    let node_listing = nodes.listing.clone();
    tasks.spawn(nodes.run());
    tasks.spawn(Watch::<DigestMirrorSet>::cluster_wide(context).run());
    tasks.spawn(Watch::<TagMirrorSet>::cluster_wide(context).run());
    tasks.spawn(Watch::<ContentSourcePolicy>::cluster_wide(context).run());

    tasks.spawn(exceptions::expire(Arc::clone(context)));
    tasks.spawn(exceptions::announce(Arc::clone(context)));
    tasks.spawn(exceptions::readmit(Arc::clone(context)));

    let namespaces = match &context.config.scope {
        WatchScope::Listed(names) => {
            tasks.spawn(former::follow(Arc::clone(context)));
            tasks.spawn(cluster::poll_labels(Arc::clone(context), names.clone()));
            tasks.spawn(Watch::<VulnerabilityException>::at_home(context).run());
            names.iter().map(|name| Some(name.as_str())).collect()
        }
        WatchScope::Cluster => {
            tasks.spawn(Watch::<Namespace>::cluster_wide(context).run());
            vec![None]
        }
        WatchScope::Selected(selector) => {
            tasks.spawn(Watch::<Namespace>::cluster_wide(context).selecting(selector).run());
            vec![None]
        }
    };
    for namespace in namespaces {
        watch_results(context, namespace, tasks);
        tasks.spawn(Watch::<CronJob>::within(context, namespace).run());
        // Pods that came before their nodes would each have to be filed twice.
        let pods = Watch::<Pod>::within(context, namespace).run();
        tasks.spawn(listed(Arc::clone(context), node_listing.clone()).then(|()| pods));
    }
}

/// layerprint's own kinds.
fn watch_results(context: &Arc<Context>, namespace: Option<&str>, tasks: &mut JoinSet<()>) {
    tasks.spawn(Watch::<SbomHead>::within(context, namespace).run());
    tasks.spawn(Watch::<PopularityReport>::within(context, namespace).run());
    tasks.spawn(Watch::<PartialObjectMeta<ContainerSBOMChunk>>::within(context, namespace).run());
    tasks.spawn(Watch::<NamespaceWatch>::within(context, namespace).run());
    if namespace != Some(&context.leases.namespace) {
        tasks.spawn(Watch::<VulnerabilityException>::within(context, namespace).run());
    }
}

async fn listed(context: Arc<Context>, listing: ListingId) {
    while context.index().is_listing(&listing) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
