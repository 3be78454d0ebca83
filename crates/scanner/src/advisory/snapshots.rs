//! What a feed holds at one moment, and which of its archives answer a lookup.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::index::{Error, Index};
use super::rating::Rating;
use super::rules::{Database, Lookup, Role};
use super::snapshot::Snapshot;
use super::support::Calendar;

/// The unit in which advisories are fetched and indexed: a database, or one release in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArchiveId {
    pub database: &'static str,
    /// This is empty for the archive that answers for every release without one of its own.
    pub release: String,
    /// Whether the archive is a part of a built feed.
    pub(super) is_built: bool,
}

impl fmt::Display for ArchiveId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.release.is_empty() { "" } else { "/" };
        write!(formatter, "{}{separator}{}", self.database, self.release)
    }
}

pub struct Snapshots {
    /// The keys are the database's name, and then the release.
    by_database: BTreeMap<&'static str, BTreeMap<String, Snapshot>>,
    pub calendar: Calendar,
}

/// Returns the release that a line belongs to, such as `8.4` for `eus:8.4`.
pub fn release_of(line: &str) -> &str {
    line.rsplit(':').next().unwrap_or(line)
}

impl Snapshots {
    /// `all` must have an archive with an empty release for every database.
    pub fn new(all: impl IntoIterator<Item = Snapshot>, calendar: Calendar) -> Self {
        let mut by_database = BTreeMap::<_, BTreeMap<_, _>>::new();
        for snapshot in all {
            let releases = by_database.entry(snapshot.id.database).or_default();
            releases.insert(snapshot.id.release.clone(), snapshot);
        }
        Self { by_database, calendar }
    }

    pub fn all(&self) -> impl Iterator<Item = &Snapshot> {
        self.by_database.values().flat_map(BTreeMap::values)
    }

    pub fn of(&self, lookup: &Lookup) -> &Snapshot {
        self.at(lookup.database.name(), &lookup.line)
    }

    pub fn at(&self, database: &str, line: &str) -> &Snapshot {
        let releases = &self.by_database[database];
        releases.get(release_of(line)).unwrap_or_else(|| &releases[""])
    }

    /// Returns the index that a lookup searches. A borrowed line lies in the borrower's archive.
    pub fn index(&self, lookup: &Lookup) -> Option<&Index> {
        let line = lookup.borrower.as_ref().unwrap_or(&lookup.line);
        self.at(lookup.database.name(), line).index.as_deref()
    }

    /// Fits a package's lookups to what the feed holds. A database gives way to its successor, and
    /// a release that its database has dropped borrows from the later ones, up to the oldest kept.
    pub fn resolve(&self, lookups: &mut Vec<Lookup>) {
        let has_line = |lookup: &&Lookup| {
            lookup.role != Role::Clears
                && self.index(lookup).is_some_and(|it| it.about.lines.contains_key(&lookup.line))
        };
        let answering: Vec<_> =
            lookups.iter().filter(has_line).map(|it| it.database.name()).collect();
        lookups.retain(|it| it.database.successor().is_none_or(|next| !answering.contains(&next)));

        let Some(own) = lookups.iter_mut().find(|it| it.database.drops_releases()) else {
            return;
        };
        let later = self.index(own).map(|it| it.about.stand_ins(&own.line)).unwrap_or_default();
        let borrow = |line: &&str| {
            let (line, borrower) = ((*line).to_owned(), Some(own.line.clone()));
            Lookup { line, borrower, role: Role::Borrows, ..own.clone() }
        };
        let borrowed: Vec<_> = later.iter().map(borrow).collect();
        if !borrowed.is_empty() {
            own.role = Role::Decides;
            lookups.extend(borrowed);
        }
    }

    /// Returns a CVE's rating from `own`, the index of `database`, or else from the first of its
    /// rating sources that has one. The sources that were needed are added to `asked`.
    pub fn rating(
        &self,
        database: &dyn Database,
        own: &Index,
        cve: &str,
        asked: &mut BTreeSet<&'static str>,
    ) -> Result<Rating, Error> {
        let mut rating = own.rating(cve)?;
        for &name in database.rating_sources() {
            if rating.severity().is_some() || own.about.has_all_ratings {
                break;
            }
            if name == database.name() {
                continue;
            }
            asked.insert(name);
            match self.at(name, "") {
                Snapshot { is_absent: true, .. } => {}
                Snapshot { index: Some(index), .. } => rating = index.rating(cve)?,
                Snapshot { index: None, .. } => break,
            }
        }
        Ok(rating)
    }
}
