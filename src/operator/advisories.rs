//! Keeps findings in step with the advisory feed. It reads inventories from the reports, so new
//! advisories cost no pull.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::assess::reassess;
use super::context::Room;
use super::index::Findings;
use super::store::{Store, packages};
use super::{Context, Error, Key};
use crate::advisory::Feed;
use crate::api::ContainerSBOM;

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
                index.update_all(None, |_, entry| entry.recheck_findings());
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
    let is_outdated = is_outdated(&context, &key, &store).await;
    if is_outdated.inspect_err(|_| mark(Findings::Unchecked))? {
        mark(Findings::Outdated);
    }
    Ok(())
}

/// A report that cannot be read is outdated too, and the store then says so in its conditions.
async fn is_outdated(context: &Context, key: &Key, store: &Store<'_>) -> Result<bool, Error> {
    let Some(report) = store.read::<ContainerSBOM>().await? else { return Ok(false) };
    let room = context.room_for(packages(&report)).await?;
    let Some(contents) = store.contents(report).await? else { return Ok(true) };
    // A download may take minutes, and writes must not wait for it.
    let _memory = room.map(Room::end_turn);
    Ok(block_in_place(|| {
        if let Some(feed) = &context.config.feed {
            feed.fetch_for(&contents.sbom);
        }
        reassess(context, key, &contents).is_some()
    }))
}

fn log_failures(feed: &Feed) {
    for dump in feed.status() {
        if let Some(cause) = dump.error {
            tracing::warn!(ecosystem = dump.ecosystem, cause, "could not refresh the advisories");
        }
    }
}
