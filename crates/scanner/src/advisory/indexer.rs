//! Writes an index beside the one in use, and puts it in place only when it is complete.

use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use super::index::{Error, Index, IndexMetadata, SCHEMA};
use super::record::Record;
use super::source::Edition;
use crate::text::shortened;

/// The journal is off, because an unfinished index is thrown away.
const PRAGMAS: &str =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -8192; BEGIN;";
/// A few malformed records are the publisher's mistakes. More than this many, and more than one in
/// this many, mean that the format has changed.
const MAX_MALFORMED: u64 = 10;
const MAX_CAUSE_CHARS: usize = 200;

/// An index that is not in place yet.
pub(super) struct Draft {
    connection: Connection,
    unfinished: TempPath,
    path: PathBuf,
}

pub struct Indexer {
    draft: Draft,
    about: IndexMetadata,
    digest: Sha256,
    newest: Option<Timestamp>,
    /// Dates outside this range are ignored. A record dated in the future would keep a database
    /// fresh for ever, and the year 1 stands for no date.
    plausible: Range<Timestamp>,
}

impl Draft {
    /// Starts the index that will replace the one at `path`, from the file that `create` writes.
    pub fn start(path: &Path, create: impl FnOnce(&Path) -> io::Result<()>) -> Result<Self, Error> {
        // The name is fixed, so that a file left by a killed process is overwritten.
        let unfinished = TempPath::try_from_path(path.with_added_extension("unfinished"))?;
        create(&unfinished)?;
        let connection = Connection::open(&unfinished)?;
        connection.execute_batch(PRAGMAS)?;
        Ok(Self { connection, unfinished, path: path.to_owned() })
    }

    pub fn publish(self, about: &IndexMetadata) -> Result<Index, Error> {
        let Self { connection, unfinished, path } = self;
        connection.execute("DELETE FROM about", [])?;
        connection.execute("INSERT INTO about VALUES (?)", [postcard::to_stdvec(about)?])?;
        connection.execute_batch("COMMIT")?;
        File::open(&unfinished)?.sync_all()?;
        unfinished.persist(&path).map_err(io::Error::from)?;
        Index::open(&path)
    }
}

impl Indexer {
    /// Starts an empty index, which will replace the one at `path`.
    pub(super) fn create(path: &Path, edition: Edition) -> Result<Self, Error> {
        let draft = Draft::start(path, |file| File::create(file).map(drop))?;
        draft.connection.execute_batch(SCHEMA)?;
        let about = IndexMetadata { edition, downloaded: Timestamp::now(), ..Default::default() };
        Ok(Self::new(draft, about, None))
    }

    /// Starts from a copy of the index at `path`, which `about` describes.
    pub(super) fn amend(path: &Path, about: &IndexMetadata) -> Result<Self, Error> {
        let draft = Draft::start(path, |file| fs::copy(path, file).map(drop))?;
        Ok(Self::new(draft, about.clone(), Some(about.updated)))
    }

    fn new(draft: Draft, about: IndexMetadata, newest: Option<Timestamp>) -> Self {
        let plausible = Timestamp::UNIX_EPOCH..Timestamp::now() + SignedDuration::from_hours(24);
        Self { draft, digest: Sha256::new_with_prefix(about.digest), about, newest, plausible }
    }

    /// Adds a record, or counts it as skipped if it is malformed. `name` is for messages.
    pub fn add(&mut self, name: &str, record: Result<Record, impl Display>) -> Result<(), Error> {
        match record {
            Ok(record) => return self.insert(record),
            Err(error) => self.skip(&format!("{name} is malformed: {error}")),
        }
        Ok(())
    }

    /// Replaces the stored version of a record. The old one stays if the new one is malformed.
    pub fn replace(
        &mut self,
        id: &str,
        listed: Timestamp,
        mut record: Result<Record, impl Display>,
    ) -> Result<(), Error> {
        if let Ok(record) = &mut record {
            record.modified = record.modified.max(Some(listed));
            self.remove(id)?;
        } else {
            // The id is stored, so that the record is not fetched and counted at every refresh.
            let note = "INSERT INTO advisory (id, modified) VALUES (?, ?)";
            self.draft.connection.execute(note, (id, listed.as_microsecond()))?;
        }
        self.add(id, record)
    }

    pub fn remove(&mut self, id: &str) -> Result<(), Error> {
        self.digest.update(id);
        let delete = "DELETE FROM advisory WHERE id = ? RETURNING body IS NOT NULL";
        let mut delete = self.draft.connection.prepare_cached(delete)?;
        for was_counted in delete.query_map([id], |row| row.get::<_, bool>(0))? {
            self.about.advisories -= u64::from(was_counted?);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Index, Error> {
        let Self { draft, mut about, digest, newest, .. } = self;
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
        let updated = newest.or(about.edition.written).unwrap_or(about.downloaded);
        about.updated = Timestamp::from_second(updated.as_second()).unwrap_or(updated);
        about.digest = digest.chain_update(about.updated.to_string()).finalize().into();
        draft.publish(&about)
    }

    fn skip(&mut self, cause: &str) {
        self.digest.update(cause);
        self.about.skipped.get_or_insert_with(|| (0, shortened(cause, MAX_CAUSE_CHARS))).0 += 1;
    }

    fn insert(&mut self, record: Record) -> Result<(), Error> {
        let Record { advisory, modified, entries, cve_ratings } = record;
        if entries.iter().any(|entry| entry.affected.is_unreadable) {
            self.skip(&format!("{} gives its versions in an unknown shape", advisory.id));
        }
        let plausible = |time: Option<_>| time.filter(|time| self.plausible.contains(time));
        let (stamp, modified) = (modified.map(Timestamp::as_microsecond), plausible(modified));
        let published = plausible(advisory.published).or(modified);
        self.newest = self.newest.max(modified);
        self.about.advisories += u64::from(!entries.is_empty());

        let prepare = |statement| self.draft.connection.prepare_cached(statement);
        let body = (!entries.is_empty()).then(|| postcard::to_stdvec(&advisory)).transpose()?;
        self.digest.update(body.as_deref().unwrap_or_default());
        let number = prepare("INSERT INTO advisory (id, modified, body) VALUES (?, ?, ?)")?
            .insert((&advisory.id, stamp, body))?;
        for (cve, rating) in cve_ratings {
            let body = postcard::to_stdvec(&rating)?;
            self.digest.update(&body);
            prepare("INSERT OR IGNORE INTO rating VALUES (?, ?, ?)")?
                .execute((cve, number, body))?;
        }
        let mut add_affected = prepare("INSERT OR IGNORE INTO affected VALUES (?, ?, ?, ?)")?;
        let mut add_stated = prepare("INSERT OR IGNORE INTO stated VALUES (?, ?, ?, ?)")?;
        for entry in entries {
            let body = postcard::to_stdvec(&entry.affected)?;
            let hash = &Sha256::digest(&body)[..8];
            for piece in [entry.name.as_bytes(), entry.line.as_bytes(), hash] {
                self.digest.update(piece);
            }
            add_affected.execute((&entry.name, &entry.line, hash, &body))?;
            add_stated.execute((&entry.name, &entry.line, hash, number))?;
            self.about.published = self.about.published.max(published);
            let activity = self.about.lines.entry(entry.line).or_default();
            activity.modified = activity.modified.max(modified);
            activity.published = activity.published.max(published);
            activity.entries += 1;
            activity.entries_by_cve += u64::from(advisory.id.contains("CVE-"));
        }
        Ok(())
    }
}
