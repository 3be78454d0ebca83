//! All that is known of one image in one namespace.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::facts::{Facts, PopularityFacts, SbomFacts};
use crate::api::{Usage, Workload};
use crate::image::Class;
use crate::operator::failure::backoff;
use crate::operator::outcome::Outcome;
use crate::operator::pod::Use;

const WORKLOAD_BYTES: usize = 64 << 10;
/// The punctuation and field names around a workload in JSON.
const WORKLOAD_OVERHEAD: usize = 22;
/// Secrets are not watched, so this is how long a mended one can go unnoticed.
const LONGEST_RETRY: Duration = Duration::from_mins(10);
/// With backoff, most of an hour.
const ATTEMPTS_AFTER_LAST_POD: u32 = 12;

#[derive(Debug, Default)]
pub struct Entry {
    /// With the number of Pods for each.
    uses: BTreeMap<Arc<Use>, u32>,
    /// The use that left last, kept until it is reported, so that a short Job is not missed.
    pub(super) departed: Option<Arc<Use>>,
    /// When that was.
    pub(super) departed_at: Timestamp,
    /// When a running Pod last left.
    pub(super) stopped: Option<Timestamp>,
    pub sbom: Option<SbomFacts>,
    pub popularity: Option<PopularityFacts>,
    pub(super) scan: ScanState,
    /// Scans since the reports were last up to date.
    pub(super) attempts: u32,
    pub(super) next_attempt: Timestamp,
    /// When a change of usage that has been noticed may be written.
    pub(super) usage_due: Option<Timestamp>,
    pub(super) usage_written: Timestamp,
    pub findings: Findings,
}

#[derive(Debug, Default)]
pub enum ScanState {
    #[default]
    Idle,
    Requested(Timestamp),
    /// Kept until it is stored, so that an API server's outage costs no second scan.
    Finished(Outcome),
}

/// How the stored findings compare with the advisory feed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Findings {
    #[default]
    Unchecked,
    Current,
    Outdated,
}

impl Entry {
    /// Counts one more Pod, and returns the copy of `new` that its like share.
    pub(super) fn attach(&mut self, new: Arc<Use>) -> Arc<Use> {
        let shared = self.uses.get_key_value(&new).map(|(shared, _)| Arc::clone(shared));
        if shared.is_none() && self.attempts > 0 && self.uses().all(|old| !old.pulls_like(&new)) {
            // Another secret or repository may succeed where the others failed.
            self.next_attempt = Timestamp::UNIX_EPOCH;
        }
        let shared = shared.unwrap_or(new);
        *self.uses.entry(Arc::clone(&shared)).or_default() += 1;
        shared
    }

    pub(super) fn detach(&mut self, old: &Arc<Use>, now: Timestamp) {
        match self.uses.get_mut(old) {
            Some(pods) if *pods > 1 => *pods -= 1,
            _ => drop(self.uses.remove(old)),
        }
        if old.running {
            self.stopped = Some(now);
        }
        (self.departed, self.departed_at) = (Some(Arc::clone(old)), now);
    }

    /// Whether a Pod, finished or not, has the image.
    pub(super) fn has_pods(&self) -> bool {
        !self.uses.is_empty()
    }

    /// The present uses, or else the one that left last.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        let departed = self.departed.as_ref().filter(|_| self.uses.is_empty());
        self.uses.keys().chain(departed).map(AsRef::as_ref)
    }

    pub fn running_pods(&self) -> u32 {
        self.uses.iter().filter(|(each, _)| each.running).map(|(_, pods)| pods).sum()
    }

    /// Without `last_seen`, which depends on what is stored.
    pub(super) fn usage(&self) -> Usage {
        let running = self.uses.keys().any(|each| each.running);
        let relevant = self.uses().filter(|each| each.running || !running);
        let mut all: Vec<_> = relevant.map(|each| &each.workload).collect();
        all.dedup();
        let mut bytes = 0;
        let fits = |Workload { kind, name, .. }: &&Workload| {
            bytes += kind.len() + name.len() + WORKLOAD_OVERHEAD;
            bytes <= WORKLOAD_BYTES
        };
        Usage {
            running,
            last_seen: None,
            workload_count: u32::try_from(all.len()).unwrap_or(u32::MAX),
            workloads: all.into_iter().take_while(fits).cloned().collect(),
            former_workloads: Vec::new(),
        }
    }

    /// Of the reports that exist.
    pub(super) fn facts(&self) -> impl Iterator<Item = &Facts> {
        let sbom = self.sbom.as_ref().map(|facts| &facts.common);
        sbom.into_iter().chain(self.popularity.as_ref().map(|facts| &facts.common))
    }

    pub fn name(&self) -> Option<&str> {
        self.facts().next().map(|facts| facts.name.as_str())
    }

    /// Takes the outcome of a requested scan, or `None` for one that was not made.
    pub fn finish_scan(&mut self, outcome: Option<Outcome>, now: Timestamp) {
        let class = outcome.as_ref().and_then(|outcome| Some(outcome.as_ref().err()?.class));
        self.attempts = self.attempts.saturating_add(1);
        self.next_attempt = match class {
            Some(Class::Final) => Timestamp::MAX,
            Some(Class::Wait(pause)) => now + pause,
            Some(Class::Retry) | None => now + backoff(self.attempts, LONGEST_RETRY),
        };
        if self.attempts >= ATTEMPTS_AFTER_LAST_POD && self.sbom.is_some() {
            self.departed = None;
        }
        self.scan = outcome.map_or(ScanState::Idle, ScanState::Finished);
    }

    /// Lets the next scan start at once, whatever became of the last.
    pub fn forget_attempts(&mut self) {
        (self.attempts, self.next_attempt) = (0, Timestamp::UNIX_EPOCH);
    }

    /// Has the image scanned again, because what is stored cannot be read.
    pub fn distrust_results(&mut self) {
        if let Some(facts) = &mut self.sbom {
            facts.common.made_by = None;
        }
    }

    /// Gives up on Pods that are gone, when their namespace takes no more objects.
    pub fn abandon(&mut self) {
        if !self.has_pods() {
            (self.departed, self.scan) = (None, ScanState::Idle);
        }
    }
}

impl Use {
    fn pulls_like(&self, other: &Self) -> bool {
        (&self.image, &self.repository, &self.pull_secrets)
            == (&other.image, &other.repository, &other.pull_secrets)
    }
}
