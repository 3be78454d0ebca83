//! Gets an image's results for a namespace, if that namespace may have them.
//!
//! A digest is scanned once. Another namespace gets the same results only after the registry has
//! confirmed, to that namespace's credentials, that it serves the image from the same repository.

mod credentials;
mod origin;
mod pull;
mod supervise;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::failure::Failure;
use super::outcome::Outcome;
use super::state::{Admission, CRASH_PAUSE, CRASHES_ALLOWED};
use super::{Context, Error, Key};
use crate::fingerprint::Model;
use crate::image::Class;
pub use credentials::own_keyring;
use origin::Origin;
use supervise::{Progress, supervise};

const SUSPECTS_WAIT: Duration = Duration::from_secs(1);

/// Queues a known image apart, so that it never waits behind a long scan.
pub fn request(context: &Context, key: Key) {
    let model = context.models.current().id();
    let is_known = origin(context, &key).is_some_and(|origin| {
        let mut ids = origin.places.iter().map(|place| place.result_id(&key, &model));
        ids.any(|id| context.results.get(&id).is_some())
    });
    if is_known { &context.queues.checks } else { &context.queues.scans }.push(key);
}

pub async fn check(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let progress = match origin(&context, &key) {
        Some(origin) => supervise(&context, &key, origin, context.models.current(), false).await?,
        None => Progress::Needless,
    };
    conclude(&context, key, progress)
}

pub async fn scan(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let Some(origin) = origin(&context, &key) else {
        return conclude(&context, key, Progress::Needless);
    };
    let model = context.models.current();
    let id = origin.places[0].result_id(&key, &model.id());
    if !context.results.begin(&id, &key) {
        return Ok(());
    }
    let progress = scan_unless_deadly(&context, &key, &id, origin, model).await;
    context.results.end(&id).into_iter().for_each(|waiter| request(&context, waiter));
    conclude(&context, key, progress?)
}

async fn scan_unless_deadly(
    context: &Arc<Context>,
    key: &Key,
    id: &str,
    origin: Origin,
    model: Arc<Model>,
) -> Result<Progress, Error> {
    match context.crashes.admit(id) {
        Admission::Scan(attempt) => {
            let progress = supervise(context, key, origin, model, true).await?;
            if matches!(progress, Progress::Finished(Ok(_))) {
                attempt.succeed();
            }
            Ok(progress)
        }
        Admission::Later => Ok(Progress::ScanAfter(SUSPECTS_WAIT)),
        Admission::Refused => {
            let message = format!(
                "the operator died {CRASHES_ALLOWED} times while it scanned this image, so it \
                 tries only once a day; check its memory limit"
            );
            let failure = Failure::new("OperatorCrashed", Class::Wait(CRASH_PAUSE), &message);
            Ok(Progress::Finished(Err(failure)))
        }
    }
}

fn origin(context: &Context, key: &Key) -> Option<Origin> {
    context.index().mine(key).and_then(|entry| Origin::of(key, entry))
}

fn conclude(context: &Context, key: Key, progress: Progress) -> Result<(), Error> {
    match progress {
        Progress::Finished(outcome) => finish(context, &key, Some(outcome)),
        Progress::Needless => finish(context, &key, None),
        Progress::ScanAfter(wait) => context.queues.scans.push_after(key, wait),
        Progress::Yielded => return Err(Error::Yielded),
    }
    Ok(())
}

fn finish(context: &Context, key: &Key, outcome: Option<Outcome>) {
    if let Some(Err(Failure { reason, message: cause, .. })) = &outcome {
        tracing::warn!(image = %key, reason, cause, "could not scan");
        context.metrics.scan_failed(reason);
    }
    context.change_entry(key, |entry| entry.finish_scan(outcome, Timestamp::now()));
}
