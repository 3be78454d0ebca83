//! Has findings assessed again when a VulnerabilityException comes, goes or expires.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::ListParams;

use super::{Exists, Watched};
use crate::api::VulnerabilityException;
use crate::operator::{Context, events};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

impl Watched for VulnerabilityException {
    const IF_ABSENT: Option<&'static str> = Some("no finding is excepted");

    /// A page takes at most 30 MiB, since an exception may be as large as any object.
    const PAGE_SIZE: u32 = 20;

    fn apply(self, context: &Context) {
        if context.exceptions.apply(&self) {
            recheck(context, &self.namespace().unwrap_or_default());
        }
    }

    fn delete(self, context: &Context) {
        let namespace = self.namespace().unwrap_or_default();
        if context.exceptions.remove(&namespace, &self.name_any()) {
            recheck(context, &namespace);
        }
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        let is_gone =
            |own: &str, name: &str, _| namespace.is_none_or(|it| it == own) && !exists(own, name);
        context
            .exceptions
            .remove_all(is_gone)
            .iter()
            .for_each(|namespace| recheck(context, namespace));
    }
}

pub async fn expire(context: Arc<Context>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let now = Timestamp::now();
        for namespace in context.exceptions.remove_all(|_, _, expiry| expiry <= now) {
            recheck(&context, &namespace);
        }
    }
}

/// Publishes the Events about exceptions that accept nothing, one at a time.
pub async fn announce(context: Arc<Context>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        for (regarding, event) in context.exceptions.take_events() {
            events::publish(&context, regarding, vec![event]).await;
        }
    }
}

/// Reads the exceptions that were set aside again, once their namespace has room for them.
pub async fn readmit(context: Arc<Context>) {
    loop {
        let mut has_progressed = false;
        for (namespace, name) in context.exceptions.with_room() {
            // The operator may list exceptions, but not get them.
            let named = ListParams::default().fields(&format!("metadata.name={name}"));
            match context.api::<VulnerabilityException>(&namespace).list(&named).await {
                Ok(list) if list.iter().any(|it| context.exceptions.readmit(it)) => {
                    has_progressed = true;
                    recheck(&context, &namespace);
                }
                Ok(_) => {}
                // The watch of the same objects reports and counts a lasting failure.
                Err(error) => tracing::debug!(%error, namespace, "could not read an exception"),
            }
        }
        if !has_progressed {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

fn recheck(context: &Context, namespace: &str) {
    context.recheck_findings(Some(namespace).filter(|&it| it != context.leases.namespace));
}
