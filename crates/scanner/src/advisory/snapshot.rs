//! What a feed holds of one archive, and whether that is recent enough to rely on.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::index::{ENDED_AFTER, Index};
use super::rules::{Completeness, Database};
use super::snapshots::ArchiveId;
use super::support::Support;

pub const NOT_FETCHED: &str = "its advisories are not fetched yet";

#[derive(Clone)]
pub struct Snapshot {
    pub id: ArchiveId,
    pub database: &'static dyn Database,
    pub index: Option<Arc<Index>>,
    /// This says why the last attempt to fetch the archive failed.
    pub error: Option<String>,
    pub is_tried: bool,
    /// Whether the source works, and has no such archive.
    pub is_absent: bool,
    pub max_age: Duration,
}

/// How up to date a database's advisories on a package are. The best comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    Current,
    /// The newest advisory dates from this time, which is too long ago.
    Stale(Timestamp),
    /// The distribution stopped publishing advisories for the release at this time.
    Ended(Timestamp),
    /// The advisories are unavailable, for the reason given.
    Missing(String),
    /// No database has advisories on such a package.
    Unlisted,
}

impl Snapshot {
    pub fn is_stale(&self) -> bool {
        self.index.as_ref().is_some_and(|index| self.is_too_old(index.about.updated))
    }

    /// Says why the archive has no index, unless the source is known not to have it.
    pub fn outage(&self) -> Option<&str> {
        (self.index.is_none() && !self.is_absent).then(|| self.cause())
    }

    fn cause(&self) -> &str {
        self.error.as_deref().unwrap_or(NOT_FETCHED)
    }

    /// `support` is that of the distribution's release, where the database is a distribution's.
    pub fn freshness(&self, line: &str, support: Support) -> Freshness {
        let database = self.database;
        let Some(about) = self.index.as_ref().map(|index| &index.about) else {
            if self.is_absent && !database.is_in_osv() {
                return Freshness::Unlisted;
            }
            return Freshness::Missing(self.cause().to_owned());
        };
        let mut updated = about.updated;
        if matches!(database.completeness(), Completeness::Distribution { .. }) {
            let Some(activity) = about.lines.get(line) else {
                return Freshness::Missing("the feed has no advisories for this release".into());
            };
            match (support, about.silent_since(activity)) {
                (Support::Unknown, Some(last)) => return Freshness::Ended(last),
                // Silence is expected after the end, so the feed need only reach about that far.
                (Support::Ended(end), _) => {
                    let reached = (updated + ENDED_AFTER).to_zoned(TimeZone::UTC).date();
                    if end.is_none_or(|end| end <= reached) {
                        return Freshness::Current;
                    }
                }
                _ => updated = activity.modified.unwrap_or(updated),
            }
        }
        if self.is_too_old(updated) { Freshness::Stale(updated) } else { Freshness::Current }
    }

    /// Returns what users should know about the database, although it leaves a result complete.
    pub fn notes(&self) -> Vec<String> {
        let Some(about) = self.index.as_ref().map(|index| &index.about) else { return Vec::new() };
        let name = self.id.database;
        let failed = self.error.as_ref().map(|error| {
            let date = about.updated.strftime("%F");
            format!(
                "the {name} advisories of {date} stay in use, since the refresh failed: {error}"
            )
        });
        let skipped = about
            .skipped
            .as_ref()
            .map(|(count, cause)| format!("skipped {count} of the {name} records: {cause}"));
        failed.into_iter().chain(skipped).collect()
    }

    fn is_too_old(&self, time: Timestamp) -> bool {
        let age = Timestamp::now().duration_since(time);
        age.is_positive() && age.unsigned_abs() > self.max_age
    }
}
