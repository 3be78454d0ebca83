//! Watches the reports in namespaces that this operator listed before its settings changed.
//!
//! Their Pods are not watched, so the index lets the reports stop and expire like any others, and
//! then deletes the `NamespaceWatch` by which they were found.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};
use tokio::task::JoinSet;

use super::{RECHECK_ABSENT, watch_results};
use crate::api::{ContainerSBOM, NamespaceWatch, PopularityReport, label};
use crate::operator::Context;
use crate::operator::error::ignore_not_found;

pub async fn follow(context: Arc<Context>) {
    let mut watches = HashMap::<String, JoinSet<()>>::new();
    loop {
        tokio::time::sleep(context.config.lease_duration).await;
        match former_targets(&context).await {
            Ok(namespaces) => {
                for (namespace, _ending) in watches.extract_if(|it, _| !namespaces.contains(it)) {
                    // Both kinds go at once, or the remaining one would be deleted as an orphan.
                    context.change(|index| {
                        index.retain_reports::<ContainerSBOM>(Some(&namespace), |_, _| false);
                        index.retain_reports::<PopularityReport>(Some(&namespace), |_, _| false);
                    });
                }
                for namespace in namespaces {
                    watches.entry(namespace).or_insert_with_key(|namespace| {
                        let mut tasks = JoinSet::new();
                        watch_results(&context, Some(namespace), &mut tasks);
                        tasks
                    });
                }
            }
            // A Role in each target is all that the operator needs, so this may be forbidden.
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {
                tokio::time::sleep(RECHECK_ABSENT).await;
            }
            Err(error) => context.note_error("search for former targets", &error.into()),
        }
    }
}

async fn former_targets(context: &Context) -> kube::Result<BTreeSet<String>> {
    let (own, mut namespaces) = (&context.leases, BTreeSet::new());
    let others = ListParams::default().labels(&format!("{}!={}", label::GROUP, own.group));
    for watch in Api::<NamespaceWatch>::all(context.client.clone()).list(&others).await? {
        let (namespace, operator) = (watch.namespace().unwrap_or_default(), &watch.spec.operator);
        let is_dead = {
            let index = context.index();
            index.is_alive(&own.group) && !index.is_alive(&operator.group)
        };
        if !is_dead || !operator.is_same_operator(own) || context.config.scope.lists(&namespace) {
            continue;
        }
        let reports = context.api::<ContainerSBOM>(&namespace);
        match reports.list_metadata(&ListParams::default().limit(1)).await {
            Ok(_) => drop(namespaces.insert(namespace)),
            Err(kube::Error::Api(status)) if status.is_forbidden() => {
                tracing::warn!(namespace, "may not retire the reports there, so delete them");
                let api = context.api::<NamespaceWatch>(&namespace);
                ignore_not_found(api.delete(&watch.name_any(), &DeleteParams::default()).await)?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(namespaces)
}
