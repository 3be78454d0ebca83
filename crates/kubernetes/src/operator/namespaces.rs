//! Carries out the index's plan for one namespace's `NamespaceWatch`.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams};

use super::error::ignore_not_found;
use super::index::NamespacePlan;
use super::{Context, Error, Key, NAME};
use crate::api::{NamespaceWatch, label};

/// A listed namespace that was deleted may be created again.
const RECHECK_DELETED: Duration = Duration::from_mins(1);

pub async fn reconcile(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let (settings, now, namespace) = (context.settings(), Timestamp::now(), &*key.namespace);
    let plan = context.change(|index| index.plan_namespace(namespace, &settings, now));
    if let Some(time) = plan.wake {
        let wait = time.duration_since(now).try_into().unwrap_or_default();
        context.queues.namespaces.push_after(key.clone(), wait);
    }
    match carry_out(&context, namespace, plan).await {
        Err(error) if error.is_namespace_terminating() => {
            if context.config.scope.lists(namespace) {
                context.queues.namespaces.push_after(key, RECHECK_DELETED);
            }
            Ok(())
        }
        result => result,
    }
}

async fn carry_out(context: &Context, namespace: &str, plan: NamespacePlan) -> Result<(), Error> {
    let api = context.api::<NamespaceWatch>(namespace);
    for (name, spec) in plan.write {
        let labels = [(label::GROUP.to_owned(), spec.operator.group.clone())];
        let mut watch = NamespaceWatch::new(&name, spec);
        watch.labels_mut().extend(labels);
        let stored =
            api.patch(&name, &PatchParams::apply(NAME).force(), &Patch::Apply(watch)).await?;
        context.metrics.wrote::<NamespaceWatch>();
        context.change(|index| index.apply_watch(&stored));
    }
    for name in plan.delete {
        ignore_not_found(api.delete(&name, &DeleteParams::default()).await)?;
        context.metrics.wrote::<NamespaceWatch>();
        context.change(|index| index.retain_watches(Some(namespace), |_, other| other != name));
    }
    Ok(())
}
