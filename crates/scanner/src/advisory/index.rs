//! The index of one advisory database: a SQLite file that is written once and then only read.
//!
//! Rows are clustered by package, so a lookup touches a few pages, and neither writing nor reading
//! holds more than SQLite's page cache in memory. Advisories that say the same about a package,
//! such as those fixed by one release, share a row, so its ranges are tested once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::rating::Rating;
use super::record::Advisory;
use super::rules::Affected;
use super::source::Edition;

/// This is part of an index's path. Raise it whenever what is stored changes, to force a rebuild.
/// Users' built feeds hold these tables too, so a change to a row also needs a new format of those,
/// and a migration.
pub const FORMAT: u32 = 9;

/// Where no date is known, a release has ended if its distribution went on publishing this long
/// without it. Edits to old records do not count, since OSV rewrites those all the time.
pub const ENDED_AFTER: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A record is replaced by deleting its row in `advisory`, which every query joins, so row numbers
/// must never be reused. The SQL index is created first, because creating it later would sort in a
/// temporary folder, which the operator does not have.
pub const SCHEMA: &str = "
    CREATE TABLE about (body BLOB);
    CREATE TABLE advisory (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, modified INTEGER, body BLOB
    );
    CREATE INDEX advisory_by_id ON advisory (id);
    CREATE TABLE affected (
        name TEXT, line TEXT, hash BLOB, body BLOB, PRIMARY KEY (name, line, hash)
    ) WITHOUT ROWID;
    CREATE TABLE stated (
        name TEXT, line TEXT, hash BLOB, advisory INTEGER, PRIMARY KEY (name, line, hash, advisory)
    ) WITHOUT ROWID;
    CREATE TABLE rating (
        cve TEXT, advisory INTEGER, body BLOB, PRIMARY KEY (cve, advisory)
    ) WITHOUT ROWID;";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the archive is truncated")]
    Truncated,
    #[error("could not read the archive")]
    Archive(#[source] io::Error),
    #[error("too many records cannot be read: {0}")]
    Malformed(String),
    #[error("the archive holds no advisory for this ecosystem")]
    Empty,
    #[error("could not write to the cache folder")]
    Cache(#[from] io::Error),
    #[error("could not use the index: {0}")]
    Database(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Database(error.to_string())
    }
}

/// What an index records about itself: its origin, its size and its age.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IndexMetadata {
    /// This identifies the archive that was last read in full.
    pub edition: Edition,
    /// The archive was last read in full at this time.
    pub downloaded: Timestamp,
    /// This hash changes whenever the database's records do.
    pub digest: [u8; 32],
    pub advisories: u64,
    /// This holds the number of unreadable records, and what is wrong with the first.
    pub skipped: Option<(u64, String)>,
    /// This is the time of the newest record, so copying an archive does not change it.
    pub updated: Timestamp,
    /// This is the day of the newest advisory on any line.
    pub published: Option<Timestamp>,
    pub lines: BTreeMap<String, LineActivity>,
    /// Whether other databases' ratings have been copied in, so that none need be asked.
    pub has_all_ratings: bool,
}

/// How many advisories one release line has, and the newest dates among them.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LineActivity {
    pub modified: Option<Timestamp>,
    pub published: Option<Timestamp>,
    pub entries: u64,
    /// This many entries come from records that are named after a CVE, and not after an update.
    pub entries_by_cve: u64,
}

pub struct Index {
    pub about: IndexMetadata,
    pub(super) path: PathBuf,
    connection: Mutex<Connection>,
}

/// An advisory that a lookup found, with what it says about the package.
pub struct Hit {
    pub advisory: Advisory,
    pub affected: Rc<Affected>,
}

impl IndexMetadata {
    /// Returns the lines after `line`, up to the oldest that is still tracked CVE by CVE. A dropped
    /// line gets nothing new, and may be left with little but its updates.
    pub(super) fn stand_ins(&self, line: &str) -> Vec<&str> {
        let numbers =
            |line: &str| line.split('.').map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>();
        let numbered =
            || self.lines.iter().filter_map(|(name, it)| Some((numbers(name)?, name, it)));
        let tracked = numbered().filter(|(.., it)| {
            2 * it.entries_by_cve > it.entries && self.silent_since(it).is_none()
        });
        let Some((own, oldest)) = numbers(line).zip(tracked.map(|(it, ..)| it).min()) else {
            return Vec::new();
        };
        numbered()
            .filter(|(it, ..)| own < *it && *it <= oldest)
            .map(|(_, name, _)| &**name)
            .collect()
    }

    /// Returns the day of a line's last advisory, if the others have long gone on without it.
    pub(super) fn silent_since(&self, line: &LineActivity) -> Option<Timestamp> {
        let newest = self.published?;
        line.published.filter(|&own| newest.duration_since(own) > ENDED_AFTER)
    }
}

impl Index {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        // The file never changes, so it need not be locked and checked for every query.
        connection.execute_batch("BEGIN")?;
        let about = connection.query_row_and_then("SELECT body FROM about", [], body)?;
        Ok(Self { about, path: path.into(), connection: Mutex::new(connection) })
    }

    /// Whether any advisory names this package.
    pub fn names(&self, line: &str, name: &str) -> Result<bool, Error> {
        let query = "SELECT 1 FROM stated JOIN advisory ON number = advisory
                     WHERE name = ? AND line = ?";
        Ok(self.connection.lock().prepare_cached(query)?.exists([name, line])?)
    }

    /// Whether the index has the record `id`, dated `modified` or later.
    pub fn has(&self, id: &str, modified: Timestamp) -> Result<bool, Error> {
        let query = "SELECT 1 FROM advisory WHERE id = ? AND modified >= ?";
        Ok(self.connection.lock().prepare_cached(query)?.exists((id, modified.as_microsecond()))?)
    }

    /// Whether the index has any version of the record `id`.
    pub fn has_any(&self, id: &str) -> Result<bool, Error> {
        let query = "SELECT 1 FROM advisory WHERE id = ?";
        Ok(self.connection.lock().prepare_cached(query)?.exists([id])?)
    }

    /// Returns the worst rating among the records that are about this CVE alone.
    pub fn rating(&self, cve: &str) -> Result<Rating, Error> {
        let connection = self.connection.lock();
        let mut query = connection.prepare_cached(
            "SELECT rating.body FROM rating JOIN advisory ON number = advisory WHERE cve = ?",
        )?;
        let ratings: Vec<Rating> = query.query_and_then([cve], body)?.collect::<Result<_, _>>()?;
        Ok(Rating::worst(ratings.iter()))
    }

    /// Returns the advisories on one package that `applies` accepts.
    pub fn find(
        &self,
        line: &str,
        name: &str,
        mut applies: impl FnMut(&Affected) -> bool,
    ) -> Result<Vec<Hit>, Error> {
        let connection = self.connection.lock();
        let mut by_package = connection
            .prepare_cached("SELECT body, hash FROM affected WHERE name = ? AND line = ?")?;
        let mut by_statement = connection.prepare_cached(
            "SELECT body FROM stated JOIN advisory ON number = advisory
             WHERE name = ? AND line = ? AND hash = ?",
        )?;
        let mut rows = by_package.query([name, line])?;
        let mut hits = Vec::new();
        while let Some(row) = rows.next()? {
            let affected = Rc::new(body(row)?);
            if applies(&affected) {
                let key = (name, line, row.get::<_, Vec<u8>>(1)?);
                for advisory in by_statement.query_and_then(key, body)? {
                    hits.push(Hit { advisory: advisory?, affected: Rc::clone(&affected) });
                }
            }
        }
        Ok(hits)
    }
}

fn body<T: DeserializeOwned>(row: &Row<'_>) -> Result<T, Error> {
    Ok(postcard::from_bytes(&row.get::<_, Vec<u8>>(0)?)?)
}
