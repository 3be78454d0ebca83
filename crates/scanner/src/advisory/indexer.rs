//! Writes an index beside the one in use, and puts it in place only when it is complete.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use super::archive::Archive;
use super::index::{Error, Index, IndexMetadata, SCHEMA};
use super::record::Record;
use super::rules::Database;
use super::source::Download;
use crate::text::shortened;

/// The journal is off, because an unfinished index is thrown away.
const PRAGMAS: &str =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -8192; BEGIN;";
/// A few malformed records are the publisher's mistakes. More than this many, and more than one in
/// this many, mean that the format has changed.
const MAX_MALFORMED: u64 = 10;
const MAX_CAUSE_CHARS: usize = 200;

pub struct Indexer<'a> {
    connection: Connection,
    unfinished: TempPath,
    path: PathBuf,
    database: &'a dyn Database,
    about: IndexMetadata,
    digest: Sha256,
    newest: Option<Timestamp>,
    /// Dates outside this range are ignored. A record dated in the future would keep a database
    /// fresh for ever, and the year 1 stands for no date.
    plausible: Range<Timestamp>,
}

impl<'a> Indexer<'a> {
    /// Builds an index from a whole archive, and replaces the one at `path`.
    pub fn build(
        path: &Path,
        database: &'a dyn Database,
        download: Download,
    ) -> Result<Index, Error> {
        let mut indexer = Self::start(path, database, |file| File::create(file).map(drop))?;
        indexer.connection.execute_batch(SCHEMA)?;
        (indexer.about.edition, indexer.about.downloaded) = (download.edition, Timestamp::now());
        let mut archive = Archive::new(BufReader::with_capacity(64 << 10, download.bytes));
        while let Some(member) = archive.next_member().map_err(unreadable)? {
            if is_record(&member.name)
                && let Some(record) = indexer.parse(&member.name, member.contents, member.crc32)
            {
                indexer.add(record)?;
            }
        }
        indexer.finish()
    }

    /// Starts from a copy of the index at `path`, which `about` describes.
    pub fn amend(
        path: &Path,
        database: &'a dyn Database,
        about: &IndexMetadata,
    ) -> Result<Self, Error> {
        let mut indexer = Self::start(path, database, |file| fs::copy(path, file).map(drop))?;
        indexer.digest.update(about.digest);
        (indexer.about, indexer.newest) = (about.clone(), Some(about.updated));
        Ok(indexer)
    }

    /// Replaces the stored version of a record. The old one stays if the new one is malformed.
    pub fn replace(&mut self, id: &str, listed: Timestamp, json: &[u8]) -> Result<(), Error> {
        let Some(mut record) = self.parse(id, json, crc32fast::hash(json)) else {
            // The id is stored, so that the record is not fetched and counted at every refresh.
            let note = "INSERT INTO advisory (id, modified) VALUES (?, ?)";
            return Ok(self.connection.execute(note, (id, listed.as_microsecond())).map(drop)?);
        };
        record.modified = record.modified.max(Some(listed));
        let delete = "DELETE FROM advisory WHERE id = ? RETURNING body IS NOT NULL";
        for was_counted in
            self.connection.prepare_cached(delete)?.query_map([id], |row| row.get::<_, bool>(0))?
        {
            self.about.advisories -= u64::from(was_counted?);
        }
        self.add(record)
    }

    pub fn finish(self) -> Result<Index, Error> {
        let Self { connection, unfinished, path, mut about, digest, newest, .. } = self;
        match about.skipped {
            Some((count, cause))
                if about.advisories == 0
                    || count > MAX_MALFORMED.max(about.advisories / MAX_MALFORMED) =>
            {
                return Err(Error::Malformed(cause));
            }
            _ if about.advisories == 0 => return Err(Error::Empty),
            _ => {}
        }
        about.digest = digest.finalize().into();
        let updated = newest.or(about.edition.written).unwrap_or(about.downloaded);
        about.updated = Timestamp::from_second(updated.as_second()).unwrap_or(updated);
        connection.execute("DELETE FROM about", [])?;
        connection.execute("INSERT INTO about VALUES (?)", [postcard::to_stdvec(&about)?])?;
        connection.execute_batch("COMMIT")?;
        File::open(&unfinished)?.sync_all()?;
        unfinished.persist(&path).map_err(io::Error::from)?;
        Index::open(&path)
    }

    fn start(
        path: &Path,
        database: &'a dyn Database,
        create: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Self, Error> {
        // The name is fixed, so that a file left by a killed process is overwritten.
        let unfinished = TempPath::try_from_path(path.with_added_extension("unfinished"))?;
        create(&unfinished)?;
        let connection = Connection::open(&unfinished)?;
        connection.execute_batch(PRAGMAS)?;
        Ok(Self {
            connection,
            unfinished,
            path: path.to_owned(),
            database,
            about: IndexMetadata::default(),
            digest: Sha256::new(),
            newest: None,
            plausible: Timestamp::UNIX_EPOCH..Timestamp::now() + SignedDuration::from_hours(24),
        })
    }

    /// Parses a record, or counts it as skipped if it is malformed.
    fn parse(&mut self, name: &str, json: &[u8], crc32: u32) -> Option<Record> {
        self.digest.update(crc32.to_le_bytes());
        let record = Record::parse(json, self.database);
        record.inspect_err(|error| self.skip(&format!("{name} is malformed: {error}"))).ok()
    }

    fn skip(&mut self, cause: &str) {
        self.about.skipped.get_or_insert_with(|| (0, shortened(cause, MAX_CAUSE_CHARS))).0 += 1;
    }

    fn add(&mut self, record: Record) -> Result<(), Error> {
        let Record { advisory, modified, entries, cve_rating } = record;
        if entries.iter().any(|entry| entry.affected.is_unreadable) {
            self.skip(&format!("{} gives its versions in an unknown shape", advisory.id));
        }
        let plausible = |time: Option<_>| time.filter(|time| self.plausible.contains(time));
        let (stamp, modified) = (modified.map(Timestamp::as_microsecond), plausible(modified));
        let published = plausible(advisory.published).or(modified);
        self.newest = self.newest.max(modified);
        self.about.advisories += u64::from(!entries.is_empty());

        let prepare = |statement| self.connection.prepare_cached(statement);
        let body = (!entries.is_empty()).then(|| postcard::to_stdvec(&advisory)).transpose()?;
        let number = prepare("INSERT INTO advisory (id, modified, body) VALUES (?, ?, ?)")?
            .insert((&advisory.id, stamp, body))?;
        if let Some((cve, rating)) = cve_rating {
            let row = (cve, number, postcard::to_stdvec(&rating)?);
            prepare("INSERT INTO rating VALUES (?, ?, ?)")?.execute(row)?;
        }
        let mut add_affected = prepare("INSERT OR IGNORE INTO affected VALUES (?, ?, ?, ?)")?;
        let mut add_stated = prepare("INSERT OR IGNORE INTO stated VALUES (?, ?, ?, ?)")?;
        for entry in entries {
            let body = postcard::to_stdvec(&entry.affected)?;
            let hash = &Sha256::digest(&body)[..8];
            add_affected.execute((&entry.name, &entry.line, hash, &body))?;
            add_stated.execute((&entry.name, &entry.line, hash, number))?;
            let activity = self.about.lines.entry(entry.line).or_default();
            activity.modified = activity.modified.max(modified);
            activity.published = activity.published.max(published);
        }
        Ok(())
    }
}

/// Rejects folders, licences, and the files that macOS adds to the archives that it makes.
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
