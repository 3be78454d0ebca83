//! Runs a pull on a thread of its own, and stops it when it is late, needless or in others' way.

use std::sync::Arc;
use std::time::{Duration, Instant};

use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::Class;

use super::credentials::Logins;
use super::pull::Puller;
use super::pull_sources::PullSources;
use crate::operator::failure::Failure;
use crate::operator::outcome::Outcome;
use crate::operator::{Context, Error, Key};

const LOOK_EVERY: Duration = Duration::from_millis(200);

pub enum Conclusion {
    Finished(Outcome),
    /// No Pod or report waits for it any more, or it has become another replica's.
    Needless,
    ScanAfter(Duration),
    /// It stopped for a waiting namespace. The layers that it finished stay cached.
    Yielded,
}

pub async fn supervise(
    context: &Arc<Context>,
    key: &Key,
    pull_sources: PullSources,
    model: Arc<Model>,
    may_scan: bool,
) -> Result<Conclusion, Error> {
    let logins = Logins::gather(context, &key.namespace, &pull_sources.pull_secrets).await?;
    let (cancel, start) = (context.stopping.child_token(), Instant::now());
    let puller = Puller {
        context: Arc::clone(context),
        key: key.clone(),
        model,
        logins,
        cancel: cancel.clone(),
        may_scan,
    };
    let mut task =
        tokio::task::spawn_blocking(move || puller.first_to_serve(&pull_sources.candidates));
    let (result, interruption) = loop {
        if let Ok(result) = tokio::time::timeout(LOOK_EVERY, &mut task).await {
            break (result, None);
        }
        if let Some(interruption) = reason_to_stop(context, key, start) {
            cancel.cancel();
            // The worker stays busy until the thread has let go of its memory.
            break (task.await, Some(interruption));
        }
    };
    Ok(match (result, interruption) {
        (Ok(Some(Ok(scanned))), _) => Conclusion::Finished(Ok(scanned)),
        (_, Some(interruption)) => interruption,
        (Ok(Some(failed)), None) => Conclusion::Finished(failed),
        (Ok(None), None) => Conclusion::ScanAfter(Duration::ZERO),
        // One image must not take the operator down for every tenant.
        (Err(_), None) => failed("InternalError", "the scanner panicked"),
    })
}

fn reason_to_stop(context: &Context, key: &Key, start: Instant) -> Option<Conclusion> {
    let limit = context.config.scan_timeout;
    if context.index().mine(key).is_none_or(|entry| entry.uses().next().is_none()) {
        Some(Conclusion::Needless)
    } else if start.elapsed() >= limit {
        let message = format!("the scan took longer than the limit of {} s", limit.as_secs());
        Some(failed("TimedOut", &message))
    } else {
        context.queues.scans.must_yield(key).then_some(Conclusion::Yielded)
    }
}

fn failed(reason: &'static str, message: &str) -> Conclusion {
    Conclusion::Finished(Err(Failure::new(reason, Class::Retry, message)))
}
