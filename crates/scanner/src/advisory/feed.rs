//! A source of advisories, and its indexes on disk.

mod archives;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::assess::{assess, rating_sources};
use super::counts::{Marker, Unmarked};
use super::index::{self, Index};
use super::plan::{Plan, Task};
use super::rules::{AdvisoryRules, Database};
use super::snapshot::{Snapshot, Snapshots};
use super::update::{self, update};
use super::{Assessment, Source};
use crate::http::Http;
use crate::inventory::Sbom;
use crate::text::with_causes;

/// The default allows for a small ecosystem that publishes nothing for a while.
pub const DEFAULT_MAX_AGE: Duration = Duration::from_hours(14 * 24);
/// Parallel refreshes keep a slow database from delaying the others. Memory limits their number.
const MAX_PARALLEL_REFRESHES: usize = 3;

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
    slots: BTreeMap<&'static str, Slot>,
}

/// One database of a feed, with the path and the state of its index.
struct Slot {
    database: &'static dyn Database,
    path: PathBuf,
    state: Mutex<SlotState>,
    /// An update holds this lock. Matching never waits for it.
    updating: Mutex<()>,
}

struct SlotState {
    snapshot: Snapshot,
    tried: Option<Instant>,
    /// Whether an image has relied on this database, or had no other database to use.
    is_needed: bool,
}

/// The state of one ecosystem's advisories.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DatabaseStatus {
    /// This is OSV's name for the ecosystem.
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
        let slot = |database: &'static dyn Database| {
            let path = folder.join(format!("{}.sqlite", database.name()));
            let index = path.exists().then(|| Index::open(&path).ok()).flatten().map(Arc::new);
            let snapshot =
                Snapshot { index, error: None, is_absent: false, max_age: settings.max_age };
            let state = SlotState { snapshot, tried: None, is_needed: false };
            (
                database.name(),
                Slot { database, path, state: state.into(), updating: Mutex::default() },
            )
        };
        Self { slots: (settings.rules.databases)().into_iter().map(slot).collect(), settings }
    }

    /// Fetches the databases that an inventory needs and that have not been tried yet.
    pub fn fetch_for(&self, sbom: &Sbom) {
        let plan = Plan::new(sbom, self.settings.rules);
        let tasks = plan.tasks().filter(Task::needs_advisories);
        let choices: BTreeSet<Vec<_>> = tasks
            .map(|task| task.route.lookups.iter().map(|it| it.database.name()).collect())
            .collect();
        for choice in choices {
            let slots = || choice.iter().map(|name| &self.slots[name]);
            slots().for_each(|slot| self.fetch(slot));
            let are_all_absent = slots().all(|slot| slot.state.lock().snapshot.is_absent);
            for slot in slots() {
                let state = &mut *slot.state.lock();
                let is_missed = are_all_absent && slot.database.is_in_osv();
                state.is_needed |= is_missed || !state.snapshot.is_absent;
            }
        }
        self.fetch_ratings_for(sbom);
    }

    /// Looks for a new edition of every database that has been tried.
    pub fn refresh(&self) {
        self.refresh_due(Duration::ZERO, || {});
    }

    /// Refreshes the databases that failed or were last tried at least `interval` ago. It calls
    /// `refreshed` after each one.
    pub fn refresh_due(&self, interval: Duration, refreshed: impl Fn() + Sync) {
        let is_due = |slot: &&Slot| {
            let state = slot.state.lock();
            let is_wanted = state.is_needed || !state.snapshot.is_absent;
            let has_failed = is_wanted && state.snapshot.error.is_some();
            state.tried.is_some_and(|tried| has_failed || tried.elapsed() >= interval)
        };
        let due = Mutex::new(self.slots.values().filter(is_due));
        std::thread::scope(|scope| {
            for _ in 0..MAX_PARALLEL_REFRESHES {
                scope.spawn(|| {
                    for slot in std::iter::from_fn(|| due.lock().next()) {
                        let _turn = slot.updating.lock();
                        self.update(slot);
                        refreshed();
                    }
                });
            }
        });
    }

    /// Returns a hash that changes whenever an assessment could.
    pub fn id(&self) -> String {
        // The date is included, because an operating system's support can end on any day.
        let mut hash = Sha256::new_with_prefix(Timestamp::now().strftime("%F").to_string());
        for (name, snapshot) in self.snapshots() {
            hash.update(format!("{name} {:?}", snapshot.error));
            if let Some(about) = snapshot.index.as_ref().map(|index| &index.about) {
                hash.update(about.digest);
                for line in about.lines.keys() {
                    hash.update(format!(
                        "{:?}",
                        snapshot.freshness(self.slots[name].database, line)
                    ));
                }
            }
        }
        hex::encode(&hash.finalize()[..8])
    }

    /// Returns the status of each database that an image needs.
    pub fn status(&self) -> Vec<DatabaseStatus> {
        let status = |slot: &Slot| {
            let SlotState { snapshot, is_needed, .. } = &*slot.state.lock();
            let about = snapshot.index.as_ref().map(|index| &index.about);
            is_needed.then(|| DatabaseStatus {
                ecosystem: slot.database.name(),
                advisories: about.map(|about| about.advisories),
                skipped: about.and_then(|about| about.skipped.as_ref()).map_or(0, |it| it.0),
                updated: about.map(|about| about.updated),
                stale: snapshot.is_stale(),
                error: snapshot.error.clone(),
            })
        };
        self.slots.values().filter_map(status).collect()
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

    /// Fetches the databases that supply severities for unrated findings. Each one is fetched only
    /// if those before it leave some finding unrated.
    fn fetch_ratings_for(&self, sbom: &Sbom) {
        let is_untried = |name: &&str| self.slots[name].state.lock().tried.is_none();
        let mut sources = self.slots.values().flat_map(|slot| slot.database.rating_sources());
        if !sources.any(is_untried) {
            return;
        }
        loop {
            let mut asked = rating_sources(sbom, self.settings.rules, &self.snapshots());
            asked.retain(is_untried);
            if asked.is_empty() {
                return;
            }
            let before = self.id();
            for name in asked {
                self.fetch(&self.slots[name]);
            }
            if self.id() == before {
                return;
            }
        }
    }

    fn fetch(&self, slot: &Slot) {
        let is_untried = || slot.state.lock().tried.is_none();
        if is_untried() {
            let _turn = slot.updating.lock();
            if is_untried() {
                self.update(slot);
            }
        }
    }

    fn update(&self, slot: &Slot) {
        let started = Instant::now();
        let result = update(&self.settings.source, &self.settings.http, slot.database, &slot.path);
        let mut state = slot.state.lock();
        state.tried = Some(started);
        state.snapshot.is_absent =
            matches!(&result, Err(update::Error::Source(it)) if it.is_absence());
        state.snapshot.error = result.as_ref().err().map(|error| with_causes(error));
        if let Ok(index) = result {
            state.snapshot.index = Some(Arc::new(index));
        }
    }

    fn snapshots(&self) -> Snapshots {
        self.slots.iter().map(|(&name, slot)| (name, slot.state.lock().snapshot.clone())).collect()
    }
}
