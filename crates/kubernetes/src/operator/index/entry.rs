//! All that is known of one image in one namespace.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::image::Class;

use super::containers::Containers;
use super::cronjobs::Run;
use super::facts::{PopularityFacts, ReportFacts, SbomFacts};
use super::usage::PodGroup;
use crate::operator::failure::{Failure, QUOTA_EXCEEDED, backoff};
use crate::operator::outcome::{Outcome, Scanned};
use crate::operator::pod::ImageUse;
use crate::operator::sightings::Sightings;

/// Secrets are not watched, so a corrected one can go unnoticed for this long.
const MAX_RETRY_DELAY: Duration = Duration::from_mins(10);
/// With backoff, these attempts take most of an hour.
const MAX_ATTEMPTS_AFTER_LAST_POD: u32 = 12;
/// The results for a departed Pod wait this long for a quota to have room.
const MAX_QUOTA_WAIT: Duration = Duration::from_hours(1);

/// The index's state for one image in one namespace: its Pods, its reports and its scan.
#[derive(Debug, Default)]
pub struct Entry {
    pub(super) uses: BTreeMap<Arc<ImageUse>, PodGroup>,
    /// The key is the CronJob's name.
    pub(super) runs: BTreeMap<String, Run>,
    pub containers: Containers,
    /// These workloads have stopped since the last write.
    pub(super) unwritten: Sightings,
    /// Images are ranked within their namespace by running Pods. One without any has no rank.
    pub(super) rank: Option<u32>,
    /// This says why the API server refused to create the image's ContainerSBOM.
    pub refusal: Option<String>,
    /// The `NamespaceWatch` lists the image from this time, if it still has no ContainerSBOM.
    pub(super) unreported_from: Option<Timestamp>,
    /// The use that ended last is kept until it is reported, so that a short Job is not missed.
    pub(super) departed: Option<Arc<ImageUse>>,
    /// This is when the use in `departed` ended.
    pub(super) departed_at: Timestamp,
    /// This is when a running Pod last left, or a CronJob last stopped using the image.
    pub(super) stopped: Option<Timestamp>,
    pub sbom: Option<SbomFacts>,
    pub popularity: Option<PopularityFacts>,
    pub(super) scan: ScanState,
    /// This is true while the image needs a scan, and no registry serves it.
    pub(super) is_unserved: bool,
    /// This counts the scans since the reports were last up to date.
    pub(super) attempts: u32,
    pub(super) next_attempt: Timestamp,
    /// A pending change of usage may be written from this time.
    pub(super) usage_due: Option<Timestamp>,
    pub(super) usage_written: Timestamp,
    pub findings: FindingsState,
}

#[derive(Debug, Default)]
pub enum ScanState {
    #[default]
    Idle,
    Requested(Timestamp),
    /// The outcome is kept until it is stored, so that an API server outage costs no second scan.
    Finished(Outcome),
}

/// How the stored findings compare with the advisory feed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FindingsState {
    #[default]
    Unchecked,
    Current,
    Outdated,
}

impl Entry {
    /// Returns the facts of those of the image's two reports that exist.
    pub(super) fn facts(&self) -> impl Iterator<Item = &ReportFacts> {
        let sbom = self.sbom.as_ref().map(|facts| &facts.common);
        sbom.into_iter().chain(self.popularity.as_ref().map(|facts| &facts.common))
    }

    pub fn name(&self) -> Option<&str> {
        self.facts().next().map(|facts| facts.name.as_str())
    }

    /// Records the outcome of a requested scan, which is `None` if the scan was not made.
    pub fn finish_scan(&mut self, outcome: Option<Outcome>, now: Timestamp) {
        let class = outcome.as_ref().and_then(|outcome| Some(outcome.as_ref().err()?.class));
        self.attempts = self.attempts.saturating_add(1);
        self.next_attempt = match class {
            Some(Class::Final) => Timestamp::MAX,
            Some(Class::Wait(pause)) => now + pause,
            Some(Class::Retry) | None => now + backoff(self.attempts, MAX_RETRY_DELAY),
        };
        if self.attempts >= MAX_ATTEMPTS_AFTER_LAST_POD && self.sbom.is_some() {
            self.departed = None;
        }
        self.is_unserved = matches!(&outcome, Some(Err(failure)) if failure.is_unserved());
        self.scan = outcome.map_or(ScanState::Idle, ScanState::Finished);
    }

    /// Takes what an agent has read, unless a registry may serve the image. Returns whether it did.
    pub fn take_node_image(&mut self, scanned: Scanned, now: Timestamp) -> bool {
        let is_wanted = self.is_unserved;
        if is_wanted {
            self.finish_scan(Some(Ok(Arc::new(scanned))), now);
        }
        is_wanted
    }

    /// Has the stored report compared with the advisories, unless it is to be rewritten anyway.
    pub fn recheck_findings(&mut self) {
        if self.findings == FindingsState::Current {
            self.findings = FindingsState::Unchecked;
        }
    }

    /// Lets the next scan start at once, whatever became of the last.
    pub fn forget_attempts(&mut self) {
        (self.attempts, self.next_attempt) = (0, Timestamp::UNIX_EPOCH);
    }

    /// Notes that a write was forbidden. Returns whether the image newly lacks a report for that.
    pub fn refuse(&mut self, refusal: &Failure, now: Timestamp) -> bool {
        if refusal.reason != QUOTA_EXCEEDED || self.departed_at + MAX_QUOTA_WAIT <= now {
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

    /// Drops an unstored outcome, which must not keep the next scan from starting.
    pub(super) fn drop_outcome(&mut self) {
        self.scan = ScanState::Idle;
        self.forget_attempts();
    }
}
