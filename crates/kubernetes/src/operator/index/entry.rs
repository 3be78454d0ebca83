//! All that is known of one image in one namespace.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::image::Class;

use super::cronjobs::Run;
use super::facts::{PopularityFacts, ReportFacts, SbomFacts};
use super::usage::PodGroup;
use crate::operator::failure::{Failure, QUOTA_EXCEEDED, backoff};
use crate::operator::outcome::Outcome;
use crate::operator::pod::Use;
use crate::operator::sightings::Sightings;

/// Secrets are not watched, so this is how long a mended one can go unnoticed.
const LONGEST_RETRY: Duration = Duration::from_mins(10);
/// With backoff, most of an hour.
const ATTEMPTS_AFTER_LAST_POD: u32 = 12;
/// How long the results of a departed Pod wait for a quota to have room.
const QUOTA_PATIENCE: Duration = Duration::from_hours(1);

#[derive(Debug, Default)]
pub struct Entry {
    pub(super) uses: BTreeMap<Arc<Use>, PodGroup>,
    /// By the CronJob's name.
    pub(super) runs: BTreeMap<String, Run>,
    /// The workloads that have stopped since the last write.
    pub(super) unwritten: Sightings,
    /// Its place in the namespace by running Pods, if it has any.
    pub(super) rank: Option<u32>,
    /// Why the API server would not create its ContainerSBOM.
    pub refusal: Option<String>,
    /// From when the `NamespaceWatch` lists it, if it still has no ContainerSBOM.
    pub(super) unreported_from: Option<Timestamp>,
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
    /// Of the reports that exist.
    pub(super) fn facts(&self) -> impl Iterator<Item = &ReportFacts> {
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

    /// Has the stored report compared with the advisories, unless it is to be rewritten anyway.
    pub fn recheck_findings(&mut self) {
        if self.findings == Findings::Current {
            self.findings = Findings::Unchecked;
        }
    }

    /// Lets the next scan start at once, whatever became of the last.
    pub fn forget_attempts(&mut self) {
        (self.attempts, self.next_attempt) = (0, Timestamp::UNIX_EPOCH);
    }

    /// Notes that a write was forbidden. Returns whether that newly leaves the image without a report.
    pub fn refuse(&mut self, refusal: &Failure, now: Timestamp) -> bool {
        if refusal.reason != QUOTA_EXCEEDED || self.departed_at + QUOTA_PATIENCE <= now {
            self.abandon();
        }
        self.sbom.is_none() && self.refusal.replace(refusal.message.clone()).is_none()
    }

    /// Gives up on Pods that are gone, when their namespace takes no more objects.
    pub fn abandon(&mut self) {
        if !self.has_pods() {
            self.departed = None;
            self.drop_outcome();
        }
    }

    /// A verdict that was never stored must not keep the next scan from starting.
    pub(super) fn drop_outcome(&mut self) {
        self.scan = ScanState::Idle;
        self.forget_attempts();
    }
}
