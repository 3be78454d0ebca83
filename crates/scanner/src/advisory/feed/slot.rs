//! One archive of a feed, with the path and the state of its index.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::origin::MANIFEST_LIFETIME;
use super::{DatabaseStatus, Feed};
use crate::advisory::index::{self, Index};
use crate::advisory::publisher::{Error, Update};
use crate::advisory::rules::Database;
use crate::advisory::snapshot::Snapshot;
use crate::advisory::snapshots::ArchiveId;
use crate::advisory::source;
use crate::text::with_causes;

pub struct Slot {
    path: PathBuf,
    state: Mutex<State>,
    /// An update holds this lock. Matching never waits for it.
    updating: Mutex<()>,
}

struct State {
    snapshot: Snapshot,
    tried: Option<Instant>,
    /// Whether an image has relied on this archive, or had no other archive to use.
    is_needed: bool,
}

impl Slot {
    /// Opens the index that an earlier run left in the cache, if there is one.
    pub fn open(id: ArchiveId, database: &'static dyn Database, feed: &Feed) -> Self {
        let release = utf8_percent_encode(&id.release, NON_ALPHANUMERIC);
        let kind = if id.is_built { "part" } else { "index" };
        let path = feed.folder.join(format!("{}@{release}.{kind}", id.database));
        let snapshot = Snapshot {
            id,
            database,
            index: path.exists().then(|| Index::open(&path).ok()).flatten().map(Arc::new),
            error: None,
            is_tried: false,
            is_absent: false,
            max_age: feed.settings.max_age,
        };
        let state = State { snapshot, tried: None, is_needed: false };
        Self { path, state: state.into(), updating: Mutex::default() }
    }

    pub fn snapshot(&self) -> Snapshot {
        self.state.lock().snapshot.clone()
    }

    pub fn mark_needed(&self) {
        self.state.lock().is_needed = true;
    }

    /// Whether the archive has been tried, and failed or was last tried at least `interval` ago.
    pub fn is_due(&self, interval: Duration) -> bool {
        let State { snapshot, tried, is_needed } = &*self.state.lock();
        let has_failed = snapshot.error.is_some() && (*is_needed || !snapshot.is_absent);
        tried.is_some_and(|tried| has_failed || tried.elapsed() >= interval)
    }

    /// Returns `None` if no image needs the archive.
    pub fn status(&self) -> Option<DatabaseStatus> {
        let State { snapshot, is_needed, .. } = &*self.state.lock();
        let about = snapshot.index.as_ref().map(|index| &index.about);
        is_needed.then(|| DatabaseStatus {
            ecosystem: snapshot.id.database,
            advisories: about.map(|about| about.advisories),
            skipped: about.and_then(|about| about.skipped.as_ref()).map_or(0, |it| it.0),
            updated: about.map(|about| about.updated),
            stale: snapshot.is_stale(),
            error: snapshot.error.clone(),
        })
    }

    /// Updates the index, unless that has been tried.
    pub fn fetch(&self, feed: &Feed) {
        let is_untried = || self.state.lock().tried.is_none();
        if is_untried() {
            let _turn = self.updating.lock();
            if is_untried() {
                self.update(feed);
            }
        }
    }

    pub fn refresh(&self, feed: &Feed) {
        let _turn = self.updating.lock();
        self.update(feed);
    }

    fn update(&self, feed: &Feed) {
        let (started, Snapshot { id, database, .. }) = (Instant::now(), self.snapshot());
        let result = self.newest(feed, &id, database);
        let State { snapshot, tried, .. } = &mut *self.state.lock();
        (*tried, snapshot.is_tried) = (Some(started), true);
        // A mirror that predates a source may answer 403 for it, and must work as it did.
        let is_optional = !database.is_in_osv() && !id.is_built && !feed.source().is_public();
        let is_absence = if is_optional { Error::may_be_absence } else { Error::is_absence };
        snapshot.is_absent = result.as_ref().is_err_and(is_absence);
        snapshot.error = result.as_ref().err().map(|error| with_causes(error));
        if let Ok(index) = result {
            snapshot.index = Some(Arc::new(index));
        }
    }

    fn newest(
        &self,
        feed: &Feed,
        id: &ArchiveId,
        database: &'static dyn Database,
    ) -> Result<Index, Error> {
        let built = feed.built(MANIFEST_LIFETIME).map_err(source::Error::Manifest)?;
        // Scans that start together index an archive once, and the others then find it stored.
        let _lock = lock(&self.path).map_err(index::Error::Cache)?;
        if let Some(built) = built {
            return built.update(id, &self.path);
        }
        let (publisher, release, is_public) =
            (database.publisher(), &id.release, feed.source().is_public());
        if release.is_empty() && !publisher.releases().is_empty() {
            let cause = format!("{} has no advisories for this release", id.database);
            return Err(source::Error::Absent(cause).into());
        }
        let location = if is_public {
            feed.location()?.follow(&publisher.public_address(id.database, release))?
        } else {
            feed.location()?.join(&publisher.folder(id.database, release))?
        };
        Update { database, release, location, is_public, path: &self.path }.run()
    }
}

fn lock(index: &Path) -> io::Result<File> {
    index.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::create(index.with_added_extension("lock"))?;
    file.lock().map(|()| file)
}
