//! Which workloads use one image in one namespace, and which have lately stopped.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::cronjobs::Run;
use super::entry::Entry;
use crate::api::fit::take_fitting;
use crate::api::{Usage, Workload};
use crate::operator::cronjob::CRONJOB;
use crate::operator::pod::ImageUse;
use crate::operator::sightings::{MAX_WORKLOAD_BYTES, Sightings};

/// The Pods that have one use in common.
#[derive(Debug, Clone, Copy)]
pub(super) struct PodGroup {
    count: u32,
    first_start: Timestamp,
    last_start: Timestamp,
}

impl Entry {
    /// Counts one more Pod, and returns the copy of `new` that equal Pods share.
    pub(super) fn attach(&mut self, new: Arc<ImageUse>, started: Timestamp) -> Arc<ImageUse> {
        let shared = self.uses.get_key_value(&new).map(|(shared, _)| Arc::clone(shared));
        if shared.is_none() && self.attempts > 0 && self.uses().all(|old| !old.pulls_like(&new)) {
            // Another secret or repository may succeed where the others failed.
            self.next_attempt = Timestamp::UNIX_EPOCH;
        }
        if shared.is_none() && !new.running {
            self.unwritten.note(sighted(&new.workload, started, None));
        }
        let shared = shared.unwrap_or(new);
        let none = PodGroup { count: 0, first_start: started, last_start: started };
        let pods = self.uses.entry(Arc::clone(&shared)).or_insert(none);
        pods.count += 1;
        pods.first_start = pods.first_start.min(started);
        pods.last_start = pods.last_start.max(started);
        shared
    }

    pub(super) fn detach(&mut self, old: &Arc<ImageUse>, now: Timestamp) {
        match self.uses.get_mut(old) {
            Some(pods) if pods.count > 1 => pods.count -= 1,
            _ => {
                if let Some(pods) = self.uses.remove(old).filter(|_| old.running) {
                    self.unwritten.note(sighted(&old.workload, pods.first_start, Some(now)));
                }
            }
        }
        if old.running {
            self.stopped = Some(now);
        }
        (self.departed, self.departed_at) = (Some(Arc::clone(old)), now);
    }

    /// Returns whether any Pod, finished or not, has the image.
    pub(super) fn has_pods(&self) -> bool {
        !self.uses.is_empty()
    }

    /// Returns the current uses, or else the one that ended last.
    pub fn uses(&self) -> impl Iterator<Item = &ImageUse> {
        let departed = self.departed.as_ref().filter(|_| self.uses.is_empty());
        self.uses.keys().chain(departed).map(AsRef::as_ref)
    }

    pub fn running_pods(&self) -> u32 {
        self.uses.iter().filter(|(each, _)| each.running).map(|(_, pods)| pods.count).sum()
    }

    pub fn is_in_use(&self) -> bool {
        self.uses.keys().any(|each| each.running) || self.scheduled().next().is_some()
    }

    /// Returns the CronJobs that will run the image again.
    pub(super) fn scheduled(&self) -> impl Iterator<Item = &Workload> {
        self.runs.values().filter(|run| run.is_scheduled).map(|run| &run.workload)
    }

    /// Returns the usage seen now, without `last_seen`. The store merges it with the stored usage.
    pub(super) fn usage(&self) -> Usage {
        let running = self.is_in_use();
        let mut all = Sightings::default();
        for each in self.uses().filter(|each| !running || (each.running && self.has_pods())) {
            all.note(match self.uses.get(each) {
                Some(pods) => sighted(&each.workload, pods.first_start, None),
                None => each.workload.clone(),
            });
        }
        self.scheduled().cloned().for_each(|workload| all.note(workload));
        Usage {
            running,
            last_seen: None,
            workload_count: u32::try_from(all.iter().count()).unwrap_or(u32::MAX),
            workloads: take_fitting(all.iter(), &mut { MAX_WORKLOAD_BYTES }),
            former_workloads: self.unwritten.iter().cloned().collect(),
        }
    }

    /// Updates the record of the CronJob's last run from its Pods, and returns it.
    pub(super) fn note_runs(&mut self, cronjob: &str) -> Option<&Run> {
        let is_its =
            |each: &ImageUse| each.workload.kind == CRONJOB && each.workload.name == cronjob;
        for (each, pods) in self.uses.iter().filter(|(each, _)| is_its(each)) {
            let workload = sighted(&each.workload, pods.first_start, None);
            note_run(&mut self.runs, workload, &each.image, pods.last_start);
        }
        self.runs.get(cronjob)
    }

    /// Restores a run that a stored report records, because its Pods may be gone.
    pub(super) fn recall_run(&mut self, workload: &Workload, image: &str) {
        if !self.runs.contains_key(&workload.name) {
            note_run(&mut self.runs, workload.clone(), image, Timestamp::UNIX_EPOCH);
        }
    }

    /// Sets whether the CronJob will run the image again. Returns whether that is a change.
    pub(super) fn set_scheduled(&mut self, cronjob: &str, is: bool, now: Timestamp) -> bool {
        let run = self.runs.get_mut(cronjob).filter(|run| run.is_scheduled != is);
        let Some(run) = run else { return false };
        run.is_scheduled = is;
        if !is {
            self.stopped = Some(now);
            self.unwritten.note(Workload { last_seen: Some(Time(now)), ..run.workload.clone() });
        }
        true
    }
}

fn note_run(runs: &mut BTreeMap<String, Run>, workload: Workload, image: &str, started: Timestamp) {
    let old = runs.get(&workload.name);
    if old.is_none_or(|old| old.started < started) {
        let is_scheduled = old.is_some_and(|old| old.is_scheduled);
        let (name, image) = (workload.name.clone(), image.to_owned());
        runs.insert(name, Run { workload, image, started, was_in_template: false, is_scheduled });
    }
}

fn sighted(workload: &Workload, first: Timestamp, last: Option<Timestamp>) -> Workload {
    Workload { first_seen: Some(Time(first)), last_seen: last.map(Time), ..workload.clone() }
}

impl ImageUse {
    fn pulls_like(&self, other: &Self) -> bool {
        (&self.image, &self.repository, &self.pull_secrets)
            == (&other.image, &other.repository, &other.pull_secrets)
    }
}
