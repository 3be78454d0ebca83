//! Runs a pull on its own thread, and stops it if it times out, is no longer needed or must yield.

use std::sync::Arc;
use std::time::{Duration, Instant};

use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::Class;

use super::credentials::PullCredentials;
use super::pull::Puller;
use super::pull_sources::PullSources;
use crate::operator::failure::Failure;
use crate::operator::outcome::Outcome;
use crate::operator::{Context, Error, Key};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// How a supervised pull ended.
pub enum Conclusion {
    Finished(Outcome),
    /// No Pod or report waits for the scan any more, or the image now belongs to another replica.
    Needless,
    ScanAfter(Duration),
    /// The scan stopped for a waiting namespace. The layers that it finished stay cached.
    Yielded,
}

pub async fn supervise(
    context: &Arc<Context>,
    key: &Key,
    pull_sources: PullSources,
    model: Arc<Model>,
    may_scan: bool,
) -> Result<Conclusion, Error> {
    let logins =
        PullCredentials::gather(context, &key.namespace, &pull_sources.pull_secrets).await?;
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
        if let Ok(result) = tokio::time::timeout(POLL_INTERVAL, &mut task).await {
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
