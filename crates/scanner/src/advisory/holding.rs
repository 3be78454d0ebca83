//! What a feed holds of one dump, and whether that is recent enough to rely on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::index::Index;
use super::rules::{Dump, Scope};

/// A release has ended if its distribution went on publishing this long without it. Edits to old
/// records do not count, since OSV rewrites those all the time.
const ENDED_AFTER: SignedDuration = SignedDuration::from_hours(90 * 24);

/// By the dump's name.
pub type Holdings = BTreeMap<&'static str, Holding>;

#[derive(Clone)]
pub struct Holding {
    pub index: Option<Arc<Index>>,
    /// Why the last attempt to fetch it failed.
    pub error: Option<String>,
    /// Whether the source works, and has no such dump.
    pub is_absent: bool,
    pub max_age: Duration,
}

/// How far a dump's word on a package can be relied on. The best comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Current,
    /// With the time of the newest advisory.
    Stale(Timestamp),
    /// The distribution has stopped publishing for the release. With the time that it last did.
    Ended(Timestamp),
    /// With the cause.
    Missing(String),
    /// No dump has advisories on such a package.
    Unlisted,
}

impl Holding {
    pub fn is_stale(&self) -> bool {
        self.index.as_ref().is_some_and(|index| self.is_too_old(index.about.updated))
    }

    /// Why the dump is not at hand, although the feed may have it.
    pub fn outage(&self) -> Option<&str> {
        (self.index.is_none() && !self.is_absent).then(|| self.cause())
    }

    fn cause(&self) -> &str {
        self.error.as_deref().unwrap_or("its advisories are not fetched yet")
    }

    pub fn standing(&self, dump: &dyn Dump, line: &str) -> Standing {
        let Some(about) = self.index.as_ref().map(|index| &index.about) else {
            if self.is_absent && !dump.is_in_osv() {
                return Standing::Unlisted;
            }
            return Standing::Missing(self.cause().to_owned());
        };
        let mut updated = about.updated;
        if matches!(dump.scope(), Scope::Distribution { .. }) {
            let Some(activity) = about.lines.get(line) else {
                return Standing::Missing("the feed has no advisories for this release".into());
            };
            let newest = about.lines.values().filter_map(|other| other.published).max();
            if let Some((own, newest)) = activity.published.zip(newest)
                && newest.duration_since(own) > ENDED_AFTER
            {
                return Standing::Ended(own);
            }
            updated = activity.modified.unwrap_or(updated);
        }
        if self.is_too_old(updated) { Standing::Stale(updated) } else { Standing::Current }
    }

    /// What users should know of the dump, though it is no gap.
    pub fn notes(&self, dump: &dyn Dump) -> Vec<String> {
        let Some(about) = self.index.as_ref().map(|index| &index.about) else { return Vec::new() };
        let name = dump.name();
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
        let only_fixes = (dump.scope() == Scope::Distribution { only_fixes: true }).then(|| {
            format!("{name} publishes only shipped fixes, so unfixed flaws are not shown")
        });
        [failed, skipped, only_fixes].into_iter().flatten().collect()
    }

    fn is_too_old(&self, time: Timestamp) -> bool {
        let age = Timestamp::now().duration_since(time);
        age.is_positive() && age.unsigned_abs() > self.max_age
    }
}
