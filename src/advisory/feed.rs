//! A source of advisories, and its indexes on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::assess::{Holding, assess};
use super::index::{self, Index};
use super::rules::{Dump, Rules};
use super::{Assessment, Source, source};
use crate::inventory::Sbom;
use crate::text::with_causes;

/// Long enough for a small ecosystem to have a quiet spell.
pub const DEFAULT_MAX_AGE: Duration = Duration::from_hours(14 * 24);

/// Every method blocks, and none fails: what went wrong is stated in each [`Assessment`] that it
/// bears on, and the last good index stays in use.
pub struct Feed {
    source: Source,
    rules: &'static Rules,
    folder: PathBuf,
    max_age: Duration,
    slots: Mutex<BTreeMap<&'static str, Slot>>,
    /// One dump is indexed at a time, which bounds memory and disk.
    updating: Mutex<()>,
}

#[derive(Default, Clone)]
struct Slot {
    index: Option<Arc<Index>>,
    error: Option<String>,
    tried: bool,
}

/// The state of one ecosystem's advisories.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DumpStatus {
    /// As OSV names it.
    pub ecosystem: &'static str,
    pub advisories: Option<u64>,
    pub updated: Option<Timestamp>,
    pub stale: bool,
    /// Why the last refresh failed.
    pub error: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Source(#[from] source::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
}

impl Feed {
    /// Takes up the indexes that an earlier run left in `cache`, and downloads nothing.
    pub fn new(source: Source, cache: &Path, max_age: Duration) -> Self {
        let rules = &crate::ecosystem::advisories::RULES;
        let folder = cache.join(format!("v{}-{}", index::FORMAT, source.key()));
        let feed = Self {
            source,
            rules,
            folder,
            max_age,
            slots: Mutex::default(),
            updating: Mutex::default(),
        };
        let slot = |dump: &dyn Dump| Slot { index: feed.stored(dump), ..Slot::default() };
        feed.slots.lock().extend(feed.dumps().map(|dump| (dump.name(), slot(dump))));
        feed
    }

    /// Brings in the dumps that an inventory needs and that have not been tried yet.
    pub fn fetch_for(&self, sbom: &Sbom) {
        let ecosystems: BTreeSet<_> =
            sbom.packages.iter().filter_map(self.rules.ecosystem_of).collect();
        let covering = |ecosystem| self.rules.covering(ecosystem, sbom.os.as_ref());
        for (dump, _) in ecosystems.into_iter().filter_map(covering) {
            if !self.slot(dump).tried {
                let _turn = self.updating.lock();
                if !self.slot(dump).tried {
                    self.update(dump);
                }
            }
        }
    }

    /// Looks for a new edition of every dump that has been tried.
    pub fn refresh(&self) {
        for dump in self.dumps().filter(|&dump| self.slot(dump).tried) {
            let _turn = self.updating.lock();
            self.update(dump);
        }
    }

    /// Changes whenever an assessment could.
    pub fn id(&self) -> String {
        let mut hash = Sha256::new();
        for dump in self.dumps() {
            let Holding { index, error, stale } = self.holding(dump);
            hash.update(index.map(|index| index.about.digest).unwrap_or_default());
            hash.update(format!("{stale} {error:?}"));
        }
        hex::encode(&hash.finalize()[..8])
    }

    /// One for each dump that has been tried.
    pub fn status(&self) -> Vec<DumpStatus> {
        let status = |dump: &dyn Dump| {
            let Holding { index, error, stale } = self.holding(dump);
            let advisories = index.as_ref().map(|index| index.about.advisories);
            let updated = index.map(|index| index.about.updated);
            DumpStatus { ecosystem: dump.name(), advisories, updated, stale, error }
        };
        self.dumps().filter(|&dump| self.slot(dump).tried).map(status).collect()
    }

    /// Matches against the indexes at hand. It never waits for a download.
    pub fn assess(&self, sbom: &Sbom) -> Assessment {
        let start = Instant::now();
        let assessment = assess(sbom, self.rules, |dump| self.holding(dump));
        tracing::debug!(microseconds = start.elapsed().as_micros(), "matched against advisories");
        assessment
    }

    fn dumps(&self) -> impl Iterator<Item = &'static dyn Dump> {
        (self.rules.dumps)().into_iter()
    }

    fn holding(&self, dump: &dyn Dump) -> Holding {
        let Slot { index, error, .. } = self.slot(dump);
        let age = index.as_ref().map(|index| Timestamp::now().duration_since(index.about.updated));
        let stale = age.is_some_and(|age| age.is_positive() && age.unsigned_abs() > self.max_age);
        Holding { index, error, stale }
    }

    fn update(&self, dump: &dyn Dump) {
        let (index, error) = match self.newest_index(dump) {
            Ok(index) => (index, None),
            Err(error) => (None, Some(with_causes(&error))),
        };
        let index = index.or(self.slot(dump).index);
        self.slots.lock().insert(dump.name(), Slot { index, error, tried: true });
    }

    fn newest_index(&self, dump: &dyn Dump) -> Result<Option<Arc<Index>>, Error> {
        // Scans that start together index a dump once, and the others then find it stored.
        let _lock = self.lock_folder().map_err(index::Error::Cache)?;
        let stored = self.stored(dump);
        match self.source.open(dump.name(), stored.as_ref().map(|index| &index.about.edition))? {
            Some(download) => Ok(Some(Arc::new(Index::build(&self.path(dump), dump, download)?))),
            None => Ok(stored),
        }
    }

    fn lock_folder(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::create(self.folder.join("lock"))?;
        file.lock().map(|()| file)
    }

    fn stored(&self, dump: &dyn Dump) -> Option<Arc<Index>> {
        Index::open(&self.path(dump)).ok().map(Arc::new)
    }

    fn path(&self, dump: &dyn Dump) -> PathBuf {
        self.folder.join(format!("{}.sqlite", dump.name()))
    }

    fn slot(&self, dump: &dyn Dump) -> Slot {
        self.slots.lock()[dump.name()].clone()
    }
}
