//! A source of advisories, and its indexes on disk.

mod archives;
mod origin;
mod slot;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use sha2::{Digest, Sha256};

use self::origin::Origin;
pub use self::origin::RegistryAccess;
use self::slot::Slot;
use super::assess::assess;
use super::catalogue::Catalogue;
use super::counts::{Marker, Unmarked};
use super::index;
use super::rules::AdvisoryRules;
use super::snapshots::{ArchiveId, Snapshots};
use super::support::{Calendar, SUPPORT_DATES, Support, SupportDates};
use super::{Assessment, Source};
use crate::http::Http;
use crate::inventory::Sbom;

/// The default allows for a small ecosystem that publishes nothing for a while.
pub const DEFAULT_MAX_AGE: Duration = Duration::from_hours(14 * 24);
/// Parallel downloads keep a slow archive from delaying the others. Memory limits their number.
const MAX_PARALLEL_DOWNLOADS: usize = 3;

pub struct FeedSettings {
    pub source: Source,
    /// The indexes are stored in this folder.
    pub cache: PathBuf,
    /// Advisories older than this count as stale.
    pub max_age: Duration,
    pub rules: &'static AdvisoryRules,
    pub http: Http,
}

/// The advisory databases of one source. Every method blocks, and none fails: each affected
/// [`Assessment`] states what went wrong, and the last good index stays in use.
pub struct Feed {
    settings: FeedSettings,
    /// This is the source's own folder in the cache.
    folder: PathBuf,
    origin: Origin,
    /// The slots change with the list of parts in a built feed's manifest.
    slots: RwLock<BTreeMap<ArchiveId, Arc<Slot>>>,
    support: Catalogue<SupportDates>,
    /// This holds when the dates of end of life were last looked for, and why that failed.
    support_tried: Mutex<Option<(Instant, Option<String>)>>,
}

/// The state of one database's advisories.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DatabaseStatus {
    /// This is the database's name, which is OSV's name for the ecosystem if OSV has it.
    pub ecosystem: &'static str,
    pub advisories: Option<u64>,
    /// This many records were malformed, and were left out.
    pub skipped: u64,
    pub updated: Option<Timestamp>,
    pub stale: bool,
    /// This says why the last refresh failed.
    pub error: Option<String>,
}

impl Feed {
    /// Opens the indexes that an earlier run left in the cache, and downloads nothing.
    pub fn open(settings: FeedSettings) -> Self {
        let folder = settings.cache.join(format!("v{}-{}", index::FORMAT, settings.source.key()));
        let support = Catalogue::new(SUPPORT_DATES, settings.http.clone(), Some(folder.clone()));
        let (origin, slots, support_tried) = Default::default();
        let feed = Self { settings, folder, origin, slots, support, support_tried };
        feed.lay_out(feed.cached_manifest().as_ref());
        feed
    }

    pub fn source(&self) -> &Source {
        &self.settings.source
    }

    /// Fetches what an inventory needs and has not been tried yet.
    pub fn fetch_for(&self, sbom: &Sbom) {
        self.renew_support_dates(Duration::MAX);
        while let untried = self.untried_for(sbom)
            && !untried.is_empty()
        {
            in_parallel(untried, |archive| self.fetch_archive(&archive));
        }
    }

    /// Looks for a new edition of every archive that has been tried.
    pub fn refresh(&self) {
        self.refresh_due(Duration::ZERO, || {});
    }

    /// Refreshes the archives that failed or were last tried at least `interval` ago. It calls
    /// `refreshed` after each one.
    pub fn refresh_due(&self, interval: Duration, refreshed: impl Fn() + Sync) {
        let due = || self.slots().into_iter().filter(|slot| slot.is_due(interval)).collect_vec();
        if !due().is_empty() {
            // The slots report a failure, and are laid out anew if the manifest has changed.
            self.built(Duration::ZERO).ok();
        }
        self.renew_support_dates(interval);
        in_parallel(due(), |slot| {
            slot.refresh(self);
            refreshed();
        });
    }

    /// Looks for newer dates of end of life, unless it has done so within `interval`.
    pub fn renew_support_dates(&self, interval: Duration) {
        if self.support_tried.lock().as_ref().is_some_and(|(time, _)| time.elapsed() < interval) {
            return;
        }
        let result = self.support.load_attached(self).or_else(|| {
            let has_archives = matches!(self.built(origin::MANIFEST_LIFETIME), Ok(None));
            has_archives.then(|| self.support.load_beside(self.source(), SUPPORT_DATES.name))
        });
        let error = result.and_then(Result::err).map(|error| error.to_string());
        *self.support_tried.lock() = Some((Instant::now(), error));
    }

    /// Returns a hash that changes whenever an assessment could.
    pub fn id(&self) -> String {
        // The date is included, because support can end on any day.
        let mut hash = Sha256::new_with_prefix(Timestamp::now().strftime("%F").to_string());
        let snapshots = self.snapshots();
        hash.update(format!("{:?} {:?}", snapshots.calendar.error, snapshots.calendar.renewed));
        for snapshot in snapshots.all() {
            hash.update(format!("{:?} {:?}", snapshot.id, snapshot.error));
            if let Some(about) = snapshot.index.as_ref().map(|index| &index.about) {
                hash.update(about.digest);
                hash.update([u8::from(snapshot.is_stale())]);
                for line in about.lines.keys() {
                    hash.update(format!("{:?}", snapshot.freshness(line, Support::Ongoing)));
                }
            }
        }
        hex::encode(&hash.finalize()[..8])
    }

    /// Returns the status of each database that an image needs. The worst of its archives counts.
    pub fn status(&self) -> Vec<DatabaseStatus> {
        let needed = self.slots().into_iter().filter_map(|slot| slot.status()).collect_vec();
        let worst = needed.chunk_by(|left, right| left.ecosystem == right.ecosystem).map(|parts| {
            parts.iter().max_by_key(|it| (it.advisories.is_none(), it.error.is_some(), it.stale))
        });
        worst.flatten().cloned().collect()
    }

    /// Matches against the indexes that are already on disk. It never waits for a download.
    pub fn assess(&self, sbom: &Sbom) -> Assessment {
        self.assess_with(sbom, &Unmarked)
    }

    /// Works like [`Self::assess`], but marks every finding before any is counted or left out.
    pub fn assess_with(&self, sbom: &Sbom, marker: &dyn Marker) -> Assessment {
        let start = Instant::now();
        let assessment = assess(sbom, self.settings.rules, &self.snapshots(), marker);
        tracing::debug!(microseconds = start.elapsed().as_micros(), "matched against advisories");
        assessment
    }

    pub(super) fn rules(&self) -> &'static AdvisoryRules {
        self.settings.rules
    }

    pub(super) fn snapshots(&self) -> Snapshots {
        let calendar = Calendar {
            built_in: (self.settings.rules.support_dates)(),
            renewed: self.support.contents(),
            error: self.support_tried.lock().as_ref().and_then(|(_, error)| error.clone()),
        };
        Snapshots::new(self.slots.read().values().map(|slot| slot.snapshot()), calendar)
    }

    fn slots(&self) -> Vec<Arc<Slot>> {
        self.slots.read().values().cloned().collect()
    }
}

pub(super) fn in_parallel<T: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) + Sync,
) {
    let items = Mutex::new(items.into_iter());
    std::thread::scope(|scope| {
        for _ in 0..MAX_PARALLEL_DOWNLOADS {
            scope.spawn(|| std::iter::from_fn(|| items.lock().next()).for_each(&work));
        }
    });
}
