//! Gets an image's results for a namespace, if that namespace may have them.
//!
//! A digest is scanned once. Another namespace gets the same results only after the registry has
//! confirmed, to that namespace's credentials, that it serves the image from the same repository.

mod credentials;
mod origin;
mod pull;

use std::sync::Arc;

use jiff::Timestamp;

use super::failure::Failure;
use super::outcome::Outcome;
use super::{Context, Error, Key};
use crate::image::Class;
use credentials::Logins;
pub use credentials::own_keyring;
use origin::Origin;
use pull::Puller;

/// Queues a known image apart, so that it never waits behind a long scan.
pub fn request(context: &Context, key: Key) {
    let model = context.models.current().id();
    let origin = context.index().mine(&key).and_then(|entry| Origin::of(&key, entry));
    let is_known = origin.is_some_and(|origin| {
        origin
            .places
            .iter()
            .any(|place| context.results.get(&place.result_id(&key, &model)).is_some())
    });
    if is_known { &context.queues.checks } else { &context.queues.scans }.push(key);
}

pub async fn check(context: Arc<Context>, key: Key) -> Result<(), Error> {
    acquire(context, key, false).await
}

pub async fn scan(context: Arc<Context>, key: Key) -> Result<(), Error> {
    acquire(context, key, true).await
}

async fn acquire(context: Arc<Context>, key: Key, may_scan: bool) -> Result<(), Error> {
    let origin = context.index().mine(&key).and_then(|entry| Origin::of(&key, entry));
    let Some(origin) = origin else {
        context.change_entry(&key, |entry| entry.finish_scan(None, Timestamp::now()));
        return Ok(());
    };
    let model = context.models.current();
    let flight = origin.places[0].result_id(&key, &model.id());
    if may_scan && !context.results.begin(&flight, &key) {
        return Ok(());
    }

    let result = async {
        let logins = Logins::gather(&context, &key.namespace, &origin.pull_secrets).await?;
        let cancel = context.stopping.child_token();
        let puller = Puller {
            context: Arc::clone(&context),
            key: key.clone(),
            model,
            logins,
            cancel,
            may_scan,
        };
        Ok::<_, Error>(within_deadline(puller, origin).await)
    };
    let result = result.await;
    if may_scan {
        context.results.end(&flight).into_iter().for_each(|waiter| request(&context, waiter));
    }
    match result? {
        Some(outcome) => finish(&context, &key, outcome),
        None => context.queues.scans.push(key),
    }
    Ok(())
}

async fn within_deadline(puller: Puller, origin: Origin) -> Option<Outcome> {
    let (limit, cancel) = (puller.context.config.scan_timeout, puller.cancel.clone());
    let mut task = tokio::task::spawn_blocking(move || puller.first_to_serve(&origin.places));
    match tokio::time::timeout(limit, &mut task).await {
        Ok(Ok(outcome)) => outcome,
        // One image must not take the operator down for every tenant.
        Ok(Err(_)) => {
            Some(Err(Failure::new("InternalError", Class::Retry, "the scanner panicked")))
        }
        Err(_) => {
            cancel.cancel();
            // The worker stays busy until the thread has let go of its memory.
            task.await.ok();
            let message = format!("the scan took longer than the limit of {} s", limit.as_secs());
            Some(Err(Failure::new("TimedOut", Class::Retry, &message)))
        }
    }
}

fn finish(context: &Context, key: &Key, outcome: Outcome) {
    if let Err(Failure { reason, message: cause, .. }) = &outcome {
        tracing::warn!(image = %key, reason, cause, "could not scan");
        context.metrics.scan_failed(reason);
    }
    context.change_entry(key, |entry| entry.finish_scan(Some(outcome), Timestamp::now()));
}
