//! Keeps findings in step with the advisory feed. It reads inventories from the reports, so new
//! advisories cost no pull.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::assess::reassess;
use super::index::{Entry, Findings};
use super::store::Store;
use super::{Context, Error, Key};
use crate::advisory::Feed;

const RETRY_REFRESH: Duration = Duration::from_mins(5);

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

fn log_failures(feed: &Feed) {
    for dump in feed.status() {
        if let Some(cause) = dump.error {
            tracing::warn!(ecosystem = dump.ecosystem, cause, "could not refresh the advisories");
        }
    }
}
