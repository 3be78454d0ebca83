//! Keeps findings in step with the advisory feed. It reads inventories from the reports, so new
//! advisories cost no pull.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::index::{Entry, Findings};
use super::store::Store;
use super::{Context, Error, Key};
use crate::advisory::{Assessment, Feed, State, Summary};
use crate::api::Contents;
use crate::inventory::Sbom;

const RETRY_REFRESH: Duration = Duration::from_mins(5);
/// Feeds change hourly, and a new date alone is not worth rewriting every report that often.
const FEED_DATE_LAG: Duration = Duration::from_hours(24);

/// Refreshes the feed, and has every report compared with it when it has changed.
pub async fn follow(context: Arc<Context>) {
    let Some(feed) = &context.config.feed else { return };
    let (interval, mut refreshed, mut edition) =
        (context.config.feed_interval, Instant::now(), None);
    loop {
        tokio::time::sleep(interval.min(RETRY_REFRESH)).await;
        if refreshed.elapsed() < interval && feed.status().iter().all(|dump| dump.error.is_none()) {
            continue;
        }
        refreshed = Instant::now();
        let before = edition.take().unwrap_or_else(|| feed.id());
        block_in_place(|| feed.refresh());
        log_failures(feed);
        if *edition.insert(feed.id()) != before {
            context.change(|index| {
                index.update_all(None, |_, entry| entry.findings = Findings::Unchecked);
            });
        }
    }
}

/// Downloads what one report needs, and tells the index whether its findings must be rewritten.
pub async fn compare(context: Arc<Context>, key: Key) -> Result<(), Error> {
    let is_needed =
        context.index().mine(&key).is_some_and(|entry| entry.findings == Findings::Unchecked);
    let Some(store) = Store::open(&context, &key).filter(|_| is_needed) else { return Ok(()) };
    // Marked first, so that a change of feed or inventory from here on is not overlooked.
    let mark = |findings| context.change_entry(&key, |entry| entry.findings = findings);
    mark(Findings::Current);
    let contents = async {
        let Some(report) = store.read().await? else { return Ok(None) };
        store.contents(report).await
    };
    let Some(contents) = contents.await.inspect_err(|_| mark(Findings::Unchecked))? else {
        context.change_entry(&key, Entry::distrust_results);
        return Ok(());
    };
    block_in_place(|| {
        if let Some(feed) = &context.config.feed {
            feed.fetch_for(&contents.sbom);
        }
        if reassess(&context, &contents).is_some() {
            mark(Findings::Outdated);
        }
    });
    Ok(())
}

/// Matches against the advisories at hand, without waiting for a download.
pub fn assess(context: &Context, sbom: &Sbom) -> Assessment {
    let Some(feed) = &context.config.feed else {
        let summary = Summary::unknown("the operator has no advisory feed");
        return Assessment { summary, findings: Vec::new() };
    };
    let start = Instant::now();
    let assessment = feed.assess(sbom);
    context.metrics.observe("advisories", start.elapsed());
    assessment
}

/// What should replace the stored assessment, if anything.
pub fn reassess(context: &Context, stored: &Contents) -> Option<Assessment> {
    let (old, mut new) = (&stored.assessment, assess(context, &stored.sbom));
    if context.config.feed.is_some()
        && new.summary.feed_updated.is_none()
        && old.summary.state != State::Unknown
    {
        new = last_known(old, new.summary.message);
    }
    let is_recent = match (old.summary.feed_updated, new.summary.feed_updated) {
        (Some(old), Some(new)) => new.duration_since(old).unsigned_abs() < FEED_DATE_LAG,
        (old, new) => old == new,
    };
    let redated = Summary { feed_updated: old.summary.feed_updated, ..new.summary.clone() };
    (!is_recent || redated != old.summary || new.findings != old.findings).then_some(new)
}

/// For a replica that starts with an empty cache while the feed is down.
fn last_known(old: &Assessment, message: Option<String>) -> Assessment {
    let mut summary = Summary { state: State::Stale, message, ..old.summary.clone() };
    let Summary { critical, high, medium, low, unrated, possible, .. } = &mut summary;
    for count in [critical, high, medium, low, unrated, possible] {
        count.take_if(|count| *count == 0);
    }
    Assessment { summary, findings: old.findings.clone() }
}

fn log_failures(feed: &Feed) {
    for dump in feed.status() {
        if let Some(cause) = dump.error {
            tracing::warn!(ecosystem = dump.ecosystem, cause, "could not refresh the advisories");
        }
    }
}
