//! Gets an image's results for a namespace, if that namespace may have them.
//!
//! A digest is scanned once. Another namespace gets the same results only after the registry has
//! confirmed, to that namespace's credentials, that it serves the image from the same repository.

mod credentials;
mod pull;
mod pull_sources;
mod supervise;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::Class;

use super::failure::Failure;
use super::outcome::Outcome;
use super::state::{Admission, CRASH_PAUSE, MAX_CRASHES};
use super::{Context, Error, Key};
pub use credentials::own_keyring;
use pull_sources::PullSources;
use supervise::{Conclusion, supervise};

const SUSPECT_RETRY_DELAY: Duration = Duration::from_secs(1);

/// Queues a scan. An image with cached results has its own queue, so no long scan delays it.
pub fn request(context: &Context, key: Key) {
    let model = context.models.current().id();
    let is_known = pull_sources(context, &key).is_some_and(|pull_sources| {
        let mut ids =
            pull_sources.candidates.iter().map(|candidate| candidate.result_id(&key, &model));
        ids.any(|id| context.results.get(&id).is_some())
    });
    if is_known { &context.queues.checks } else { &context.queues.scans }.push(key);
}

pub async fn check(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let conclusion = match pull_sources(&context, &key) {
        Some(pull_sources) => {
            supervise(&context, &key, pull_sources, context.models.current(), false).await?
        }
        None => Conclusion::Needless,
    };
    conclude(&context, key, conclusion)
}

pub async fn scan(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let Some(pull_sources) = pull_sources(&context, &key) else {
        return conclude(&context, key, Conclusion::Needless);
    };
    let model = context.models.current();
    let id = pull_sources.candidates[0].result_id(&key, &model.id());
    if !context.results.begin(&id, &key) {
        return Ok(());
    }
    let conclusion = scan_with_crash_guard(&context, &key, &id, pull_sources, model).await;
    context.results.end(&id).into_iter().for_each(|waiter| request(&context, waiter));
    conclude(&context, key, conclusion?)
}

async fn scan_with_crash_guard(
    context: &Arc<Context>,
    key: &Key,
    id: &str,
    pull_sources: PullSources,
    model: Arc<Model>,
) -> Result<Conclusion, Error> {
    match context.crashes.admit(id) {
        Admission::Scan(attempt) => {
            let conclusion = supervise(context, key, pull_sources, model, true).await?;
            if matches!(conclusion, Conclusion::Finished(Ok(_))) {
                attempt.succeed();
            }
            Ok(conclusion)
        }
        Admission::Later => Ok(Conclusion::ScanAfter(SUSPECT_RETRY_DELAY)),
        Admission::Refused => {
            let message = format!(
                "the operator died {MAX_CRASHES} times while it scanned this image, so it \
                 tries only once a day; check its memory limit"
            );
            let failure = Failure::new("OperatorCrashed", Class::Wait(CRASH_PAUSE), &message);
            Ok(Conclusion::Finished(Err(failure)))
        }
    }
}

fn pull_sources(context: &Context, key: &Key) -> Option<PullSources> {
    context.index().mine(key).and_then(|entry| PullSources::of(key, entry))
}

fn conclude(context: &Context, key: Key, conclusion: Conclusion) -> Result<(), Error> {
    match conclusion {
        Conclusion::Finished(outcome) => finish(context, &key, Some(outcome)),
        Conclusion::Needless => finish(context, &key, None),
        Conclusion::ScanAfter(wait) => context.queues.scans.push_after(key, wait),
        Conclusion::Yielded => return Err(Error::Yielded),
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
