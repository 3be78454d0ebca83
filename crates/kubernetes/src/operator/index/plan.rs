//! Decides what an image's reports need next. Nothing here does any input or output.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use layerprint_scanner::advisory::State;
use layerprint_scanner::image::Class;

use super::containers::Observed;
use super::entry::{Entry, FindingsState, ScanState};
use super::facts::{Health, ReportFacts, hash_of_workloads};
use crate::api::{OperatorLeases, Usage};
use crate::operator::RELEASE;
use crate::operator::failure::Failure;
use crate::operator::outcome::Outcome;
use crate::operator::sightings::Sightings;

/// An empty report is written after this long, so a quicker scan costs no extra write.
const ANNOUNCE_SCAN_AFTER: Duration = Duration::from_secs(2);
/// The delay lets Pods that a controller starts together arrive before their number is written.
const USAGE_DELAY: Duration = Duration::from_millis(500);
/// What agents observe is written at most this often, or as often as usage if that is sooner.
const OBSERVATION_INTERVAL: Duration = Duration::from_secs(10);
/// Replicas see a Pod leave at slightly different times.
const LAST_SEEN_TOLERANCE: Duration = Duration::from_mins(1);
/// A replica remembers for this long a departed Pod that another replica should report.
const TAKEOVER_WINDOW: Duration = Duration::from_hours(1);
pub const HUB_COUNTS_LIFETIME: Duration = Duration::from_hours(24);

/// The settings that decide whether a report is up to date, and when it expires.
#[derive(Debug, Clone, Default)]
pub struct PlanSettings {
    /// This is `None` while the configured model has never loaded. Any stored results are then
    /// better than new ones from the built-in model alone.
    pub model: Option<String>,
    /// This is `None` if no PopularityReports are wanted.
    pub estimators: Option<String>,
    pub operator: OperatorLeases,
    pub retention: Duration,
    pub usage_interval: Duration,
    pub storage_budget: u64,
    pub advisories: bool,
    pub uploads: bool,
    pub hub_counts: bool,
}

/// The next work for one image in one namespace.
#[derive(Debug, Default)]
pub struct Plan {
    pub action: Option<Action>,
    /// These tasks go to the other queues.
    pub tasks: Vec<Task>,
    /// The image is planned again at this time, even if nothing happens.
    pub wake: Option<Timestamp>,
}

#[derive(Debug)]
pub enum Action {
    Write(Box<Update>),
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Scan,
    Assess,
    Upload,
    AskHub,
}

/// The changes to write to an image's stored reports.
#[derive(Debug, Clone)]
pub struct Update {
    pub usage: Usage,
    pub pods: u32,
    pub rank: Option<u32>,
    pub outcome: Option<Outcome>,
    pub reassess: bool,
    /// This is true if the report takes more than its share of the storage budget.
    pub shrink: bool,
    /// This is present if the inventory must be brought up to date with the containers.
    pub observed: Option<Observed>,
    /// This is true if the ContainerSBOM, which is large, can be left unread.
    pub popularity_only: bool,
}

impl Plan {
    fn wake_by(&mut self, time: Timestamp) {
        self.wake = self.wake.into_iter().chain([time]).filter(|&at| at < Timestamp::MAX).min();
    }
}

impl Entry {
    pub(super) fn plan(
        &mut self,
        settings: &PlanSettings,
        must_shrink: bool,
        now: Timestamp,
    ) -> Plan {
        let mut plan = Plan::default();
        match self.expiry(settings) {
            Some(expiry) if expiry <= now => {
                return Plan { action: Some(Action::Delete), ..Plan::default() };
            }
            Some(expiry) => plan.wake_by(expiry),
            None => {}
        }
        self.plan_scan(settings, now, &mut plan);
        let update = self.plan_write(settings, must_shrink, now, &mut plan);
        plan.action = update.map(Box::new).map(Action::Write);
        // Follow-ups are planned even beside a write, because a quota may refuse that for long.
        self.plan_follow_ups(settings, now, &mut plan);
        plan
    }

    /// Notes that `update` is stored.
    pub fn wrote(&mut self, update: &Update, now: Timestamp) {
        // An agent's results may have arrived while the registry's failure was being written.
        let is_overtaken =
            matches!((&update.outcome, &self.scan), (Some(Err(_)), ScanState::Finished(Ok(_))));
        if update.outcome.is_some() && !is_overtaken {
            self.scan = ScanState::Idle;
        }
        if update.reassess || matches!(update.outcome, Some(Ok(_))) {
            self.findings = FindingsState::Unchecked;
        }
        if let Some(observed) = &update.observed {
            self.containers.wrote(observed, now);
        }
        if !update.popularity_only {
            self.unwritten.forget(&update.usage.former_workloads);
            self.refusal = None;
        }
        if self.usage_due.take().is_some() {
            self.usage_written = now;
        }
    }

    /// Plans for another replica's image, keeping only what a takeover would need.
    pub(super) fn stand_by(&mut self, now: Timestamp) -> Plan {
        if matches!(self.scan, ScanState::Finished(_)) {
            self.drop_outcome();
        }
        self.unwritten = Sightings::default();
        let give_up = self.departed_at + TAKEOVER_WINDOW;
        self.departed.take_if(|_| give_up <= now);
        Plan { wake: self.departed.as_ref().map(|_| give_up), ..Plan::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.uses().next().is_none() && self.facts().next().is_none()
    }

    fn plan_scan(&mut self, settings: &PlanSettings, now: Timestamp, plan: &mut Plan) {
        if !matches!(self.scan, ScanState::Idle) {
            return;
        }
        if self.is_current(settings) {
            self.forget_attempts();
            (self.departed, self.is_unserved) = (None, false);
        } else if self.uses().next().is_none() {
            // A report's own spec is never pulled: only the kubelet proves that an image ran.
            if self.sbom.as_ref().is_some_and(|facts| facts.common.health == Health::Pending) {
                let message = "the image's last Pod left before it could be scanned";
                self.scan =
                    ScanState::Finished(Err(Failure::new("PodGone", Class::Retry, message)));
            }
        } else if self.next_attempt <= now {
            self.scan = ScanState::Requested(now);
            plan.tasks.push(Task::Scan);
        } else {
            plan.wake_by(self.next_attempt);
        }
    }

    fn is_current(&self, settings: &PlanSettings) -> bool {
        let is_by = |facts: &ReportFacts, wanted: Option<&String>| {
            let made_by = facts.made_by.as_ref();
            made_by.is_some_and(|(release, id)| {
                wanted.is_none_or(|new| release == RELEASE && id == new)
            })
        };
        self.sbom.as_ref().is_some_and(|facts| is_by(&facts.common, settings.model.as_ref()))
            && settings.estimators.as_ref().is_none_or(|id| {
                self.popularity.as_ref().is_some_and(|facts| is_by(&facts.common, Some(id)))
            })
    }

    /// Returns when to delete the reports. That is `None` while a Pod or a CronJob uses the image,
    /// and until the reports record that it has stopped.
    fn expiry(&self, settings: &PlanSettings) -> Option<Timestamp> {
        match &self.sbom {
            _ if self.has_pods() => None,
            Some(_) if self.is_in_use() => None,
            Some(facts) => {
                let last_seen = facts.common.last_seen?.max(self.stopped.unwrap_or_default());
                last_seen.checked_add(settings.retention).ok()
            }
            // Someone deleted the ContainerSBOM, and the rest goes with it.
            None => self.departed.is_none().then_some(Timestamp::MIN),
        }
    }

    fn plan_write(
        &mut self,
        settings: &PlanSettings,
        must_shrink: bool,
        now: Timestamp,
        plan: &mut Plan,
    ) -> Option<Update> {
        let (mut usage, pods) = (self.usage(), self.running_pods());
        if !usage.running {
            let stored = self.facts().find_map(|facts| facts.last_seen);
            let later =
                self.stopped.filter(|&stopped| Some(stopped - LAST_SEEN_TOLERANCE) > stored);
            usage.last_seen = Some(Time(later.or(stored).unwrap_or(now)));
        }
        let differs = |facts: &ReportFacts| match &usage.last_seen {
            None => {
                !facts.running
                    || facts.last_seen.is_some()
                    || facts.workloads != hash_of_workloads(&usage)
            }
            Some(Time(time)) => facts.last_seen.map(Timestamp::as_second) != Some(time.as_second()),
        };
        let oldest = self.sbom.as_ref().and_then(|facts| facts.common.oldest_sighting);
        let forgetting = oldest.and_then(|oldest| oldest.checked_add(settings.retention).ok());
        if let Some(time) = forgetting.filter(|&time| time > now) {
            plan.wake_by(time);
        }
        let sbom_differs = self.sbom.as_ref().is_some_and(|facts| {
            differs(&facts.common)
                || !facts.has_current_brief
                || !self.unwritten.is_empty()
                || forgetting.is_some_and(|time| time <= now)
        });
        let rank = self.rank.filter(|_| pods > 0);
        let popularity_differs = self.popularity.as_ref().is_some_and(|facts| {
            settings.estimators.is_none()
                || differs(&facts.common)
                || (facts.pods, facts.rank) != (pods, rank)
        });
        self.usage_due = (sbom_differs || popularity_differs).then(|| {
            let paced = (now + USAGE_DELAY).max(self.usage_written + settings.usage_interval);
            self.usage_due.unwrap_or(paced)
        });

        let reassess = self.findings == FindingsState::Outdated;
        let readable = self.sbom.as_ref().filter(|it| it.totals.is_some() && !it.lacks_contents);
        let shrink = must_shrink && readable.is_some();
        let (outcome, whole_due) = match &self.scan {
            ScanState::Finished(outcome) => (Some(outcome.clone()), Some(now)),
            ScanState::Requested(since) if self.sbom.is_none() => {
                (None, Some(*since + ANNOUNCE_SCAN_AFTER))
            }
            _ => (None, (reassess || shrink).then_some(now)),
        };
        let interval = settings.usage_interval.min(OBSERVATION_INTERVAL);
        let observed_due =
            readable.and_then(|it| self.containers.write_due(it.is_observed, interval, now));
        let due = [whole_due, self.usage_due, observed_due].into_iter().flatten().min()?;
        if due > now {
            plan.wake_by(due);
            return None;
        }
        let is_observed =
            matches!(outcome, Some(Ok(_))) || observed_due.is_some_and(|due| due <= now);
        let observed = is_observed.then(|| self.containers.observed());
        let popularity_only = whole_due.is_none() && !sbom_differs && !is_observed;
        Some(Update { usage, pods, rank, outcome, reassess, shrink, observed, popularity_only })
    }

    fn plan_follow_ups(&self, settings: &PlanSettings, now: Timestamp, plan: &mut Plan) {
        if let Some(facts) = &self.sbom
            && let Some(totals) = &facts.totals
            && !facts.lacks_contents
        {
            // Without a feed, findings from a time when there was one must go.
            let may_change = settings.advisories || totals.advisories != State::Unknown;
            if (may_change || facts.has_chunks) && self.findings == FindingsState::Unchecked {
                plan.tasks.push(Task::Assess);
            }
            if settings.uploads && !facts.is_uploaded {
                plan.tasks.push(Task::Upload);
            }
        }
        if let Some(facts) = &self.popularity
            && settings.hub_counts
            && facts.is_on_hub
            && facts.common.running
        {
            match facts.hub_asked.map(|asked| asked + HUB_COUNTS_LIFETIME) {
                Some(due) if due > now => plan.wake_by(due),
                _ => plan.tasks.push(Task::AskHub),
            }
        }
    }
}
