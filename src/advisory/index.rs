//! One dump as a SQLite file, which is written once and then only read.
//!
//! Rows are clustered by package, so a look-up touches a few pages, and neither building nor
//! reading holds more than SQLite's page cache in memory. Advisories that say the same of a
//! package, as those fixed by one release do, share a row, so its ranges are tested once.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::archive::Archive;
use super::record::{self, Advisory, Affected, Record};
use super::rules::Dump;
use super::source::{Download, Edition};

/// Part of an index's path. Raise it with any change to what is stored, and dumps are read anew.
pub const FORMAT: u32 = 3;

/// No journal, since an unfinished index is thrown away. No later `CREATE INDEX`, which would
/// sort in a temporary folder that the operator does not have.
const SCHEMA: &str = "
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -8192;
    BEGIN;
    CREATE TABLE about (body BLOB);
    CREATE TABLE advisory (number INTEGER PRIMARY KEY, body BLOB);
    CREATE TABLE affected (
        name TEXT, release TEXT, hash BLOB, body BLOB, PRIMARY KEY (name, release, hash)
    ) WITHOUT ROWID;
    CREATE TABLE stated (
        name TEXT, release TEXT, hash BLOB, advisory INTEGER,
        PRIMARY KEY (name, release, hash, advisory)
    ) WITHOUT ROWID;";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the archive is truncated")]
    Truncated,
    #[error("could not read the archive")]
    Archive(#[source] io::Error),
    #[error("{0} is malformed")]
    Record(String, #[source] record::Error),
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct About {
    pub edition: Edition,
    /// Changes with the dump's records.
    pub digest: [u8; 32],
    pub advisories: u64,
    /// The time of the newest record, which copying a dump around does not change.
    pub updated: Timestamp,
    /// The distribution releases that any advisory names.
    pub releases: BTreeSet<String>,
}

pub struct Index {
    pub about: About,
    connection: Mutex<Connection>,
}

/// An advisory that applies to a package.
pub struct Hit {
    pub advisory: Advisory,
    pub affected: Rc<Affected>,
}

impl Index {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        // The file never changes, so it need not be locked and checked for every query.
        connection.execute_batch("BEGIN")?;
        let about: Vec<u8> =
            connection.query_one("SELECT body FROM about", [], |row| row.get(0))?;
        Ok(Self { about: postcard::from_bytes(&about)?, connection: Mutex::new(connection) })
    }

    /// Replaces the index at `path`, but only by a whole one.
    pub fn build(path: &Path, dump: &dyn Dump, download: Download) -> Result<Self, Error> {
        let unfinished = path.with_added_extension("unfinished");
        File::create(&unfinished)?;
        if let Err(error) = write(&unfinished, dump, download) {
            fs::remove_file(&unfinished).ok();
            return Err(error);
        }
        File::open(&unfinished)?.sync_all()?;
        fs::rename(&unfinished, path)?;
        Self::open(path)
    }

    /// Whether any advisory is on one package.
    pub fn names(&self, release: &str, name: &str) -> Result<bool, Error> {
        let connection = self.connection.lock();
        let query = "SELECT 1 FROM affected WHERE name = ? AND release = ?";
        Ok(connection.prepare_cached(query)?.exists([name, release])?)
    }

    /// The advisories on one package that `applies` accepts.
    pub fn find(
        &self,
        release: &str,
        name: &str,
        applies: impl Fn(&Affected) -> bool,
    ) -> Result<Vec<Hit>, Error> {
        let connection = self.connection.lock();
        let mut by_package = connection
            .prepare_cached("SELECT hash, body FROM affected WHERE name = ? AND release = ?")?;
        let mut by_statement = connection.prepare_cached(
            "SELECT body FROM stated JOIN advisory ON number = advisory
             WHERE name = ? AND release = ? AND hash = ?",
        )?;
        let mut rows = by_package.query([name, release])?;
        let mut hits = Vec::new();
        while let Some(row) = rows.next()? {
            let affected = Rc::new(postcard::from_bytes(&row.get::<_, Vec<u8>>(1)?)?);
            if !applies(&affected) {
                continue;
            }
            let mut advisories = by_statement.query((name, release, row.get::<_, Vec<u8>>(0)?))?;
            while let Some(row) = advisories.next()? {
                let advisory = postcard::from_bytes(&row.get::<_, Vec<u8>>(0)?)?;
                hits.push(Hit { advisory, affected: Rc::clone(&affected) });
            }
        }
        Ok(hits)
    }
}

fn write(path: &Path, dump: &dyn Dump, download: Download) -> Result<(), Error> {
    let connection = Connection::open(path)?;
    connection.execute_batch(SCHEMA)?;
    let mut add_advisory = connection.prepare("INSERT INTO advisory (body) VALUES (?)")?;
    let mut add_affected =
        connection.prepare("INSERT OR IGNORE INTO affected VALUES (?, ?, ?, ?)")?;
    let mut add_stated = connection.prepare("INSERT OR IGNORE INTO stated VALUES (?, ?, ?, ?)")?;

    let mut about = About { edition: download.edition, ..About::default() };
    let mut digest = Sha256::new();
    let now = Timestamp::now();
    // One misdated record must not keep a dump fresh for ever.
    let plausible = Timestamp::UNIX_EPOCH..now + SignedDuration::from_hours(24);
    let mut newest = None;
    let mut archive = Archive::new(BufReader::with_capacity(64 << 10, download.bytes));
    while let Some(member) = archive.next_member().map_err(unreadable)? {
        if !is_record(&member.name) {
            continue;
        }
        let record = Record::parse(member.contents, dump);
        let record = record.map_err(|error| Error::Record(member.name, error))?;
        digest.update(member.crc32.to_le_bytes());
        newest = newest.max(record.modified.filter(|time| plausible.contains(time)));
        if record.packages.is_empty() {
            continue;
        }
        about.advisories += 1;
        let number = add_advisory.insert([postcard::to_stdvec(&record.advisory)?])?;
        for entry in record.packages {
            let body = postcard::to_stdvec(&entry.affected)?;
            let hash = &Sha256::digest(&body)[..8];
            for name in dump.index_names(&entry.name) {
                add_affected.execute((&name, &entry.release, hash, &body))?;
                add_stated.execute((&name, &entry.release, hash, number))?;
            }
            about.releases.insert(entry.release);
        }
    }
    if about.advisories == 0 {
        return Err(Error::Empty);
    }
    about.digest = digest.finalize().into();
    let updated = newest.or(about.edition.written).unwrap_or(now);
    about.updated = Timestamp::from_second(updated.as_second()).unwrap_or(updated);
    connection.execute("INSERT INTO about VALUES (?)", [postcard::to_stdvec(&about)?])?;
    Ok(connection.execute_batch("COMMIT")?)
}

/// Not a folder, a licence, or what macOS adds to the archives that it makes.
fn is_record(name: &str) -> bool {
    let is_json = Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    is_json && !name.starts_with("__MACOSX/")
}

fn unreadable(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::UnexpectedEof {
        Error::Truncated
    } else {
        Error::Archive(error)
    }
}
