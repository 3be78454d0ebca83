//! What a feed holds of one database, and whether that is recent enough to rely on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::index::Index;
use super::rules::{Completeness, Database};

/// A release has ended if its distribution went on publishing this long without it. Edits to old
/// records do not count, since OSV rewrites those all the time.
const ENDED_AFTER: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The snapshot of each database, keyed by the database's name.
pub type Snapshots = BTreeMap<&'static str, Snapshot>;

#[derive(Clone)]
pub struct Snapshot {
    pub index: Option<Arc<Index>>,
    /// This says why the last attempt to fetch the database failed.
    pub error: Option<String>,
    /// Whether the source works, and has no such database.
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

    /// Says why the database has no index, unless the source is known not to have the database.
    pub fn outage(&self) -> Option<&str> {
        (self.index.is_none() && !self.is_absent).then(|| self.cause())
    }

    fn cause(&self) -> &str {
        self.error.as_deref().unwrap_or("its advisories are not fetched yet")
    }

    pub fn freshness(&self, database: &dyn Database, line: &str) -> Freshness {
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
            let newest = about.lines.values().filter_map(|other| other.published).max();
            if let Some((own, newest)) = activity.published.zip(newest)
                && newest.duration_since(own) > ENDED_AFTER
            {
                return Freshness::Ended(own);
            }
            updated = activity.modified.unwrap_or(updated);
        }
        if self.is_too_old(updated) { Freshness::Stale(updated) } else { Freshness::Current }
    }

    /// Returns what users should know about the database, although it leaves a result complete.
    pub fn notes(&self, database: &dyn Database) -> Vec<String> {
        let Some(about) = self.index.as_ref().map(|index| &index.about) else { return Vec::new() };
        let name = database.name();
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
        let only_fixes = (database.completeness()
            == Completeness::Distribution { only_fixes: true })
        .then(|| format!("{name} publishes only shipped fixes, so unfixed flaws are not shown"));
        [failed, skipped, only_fixes].into_iter().flatten().collect()
    }

    fn is_too_old(&self, time: Timestamp) -> bool {
        let age = Timestamp::now().duration_since(time);
        age.is_positive() && age.unsigned_abs() > self.max_age
    }
}
