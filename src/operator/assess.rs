//! Matches an inventory against the advisories at hand, without waiting for a download.

use std::time::{Duration, Instant};

use super::{Context, Key};
use crate::advisory::{Assessment, State, Summary};
use crate::api::Contents;
use crate::inventory::Sbom;

/// Feeds change hourly, and a new date alone is not worth rewriting every report that often.
const FEED_DATE_LAG: Duration = Duration::from_hours(24);

pub fn assess(context: &Context, _: &Key, sbom: &Sbom) -> Assessment {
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
pub fn reassess(context: &Context, key: &Key, stored: &Contents) -> Option<Assessment> {
    let (old, mut new) = (&stored.assessment, assess(context, key, &stored.sbom));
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
