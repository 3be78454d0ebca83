//! Keeps each workload's first and last sighting, across what is seen now and what is stored.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::api::fit::take_fitting;
use crate::api::{Usage, Workload};

/// The list of current workloads is cut at this size.
pub const MAX_WORKLOAD_BYTES: usize = 40 << 10;
/// The stored lists of current and former workloads are together cut at this size.
const MAX_USAGE_BYTES: usize = 64 << 10;

/// Workloads, once each by kind and name.
#[derive(Debug, Default)]
pub struct Sightings(BTreeMap<(String, String), Workload>);

impl Sightings {
    /// Widens the workload's period, and takes the new labels.
    pub fn note(&mut self, mut new: Workload) {
        if let Some(old) = self.take(&new) {
            new.first_seen = old.first_seen.into_iter().chain(new.first_seen).min();
            new.last_seen = old.last_seen.max(new.last_seen);
        }
        self.0.insert(id(&new), new);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Workload> {
        self.0.values()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Forgets the `written` workloads, except those that have changed since they were copied.
    pub fn forget(&mut self, written: &[Workload]) {
        for workload in written {
            if self.0.get(&id(workload)) == Some(workload) {
                self.take(workload);
            }
        }
    }

    fn take(&mut self, workload: &Workload) -> Option<Workload> {
        self.0.remove(&id(workload))
    }
}

/// Returns the usage to store. An image that no longer runs keeps the workloads that ran it last.
pub fn merge(stored: &Usage, seen: &Usage, now: Timestamp, retention: Duration) -> Usage {
    let mut known = Sightings::default();
    for workload in stored.former_workloads.iter().chain(&stored.workloads) {
        let left = || seen.former_workloads.iter().find(|other| id(other) == id(workload));
        let last_seen = (workload.last_seen.as_ref().or(stored.last_seen.as_ref()))
            .or_else(|| left()?.last_seen.as_ref())
            .or(seen.last_seen.as_ref());
        // A workload that stopped unobserved counts as seen until the operator looked again.
        let last_seen = last_seen.cloned().unwrap_or(Time(now));
        known.note(Workload { last_seen: Some(last_seen), ..workload.clone() });
    }
    for workload in &seen.former_workloads {
        // Only the start is known of a Pod that had finished when it was first seen.
        let last_seen = workload.last_seen.clone().or_else(|| workload.first_seen.clone());
        known.note(Workload { last_seen, ..workload.clone() });
    }

    let latest = if seen.workloads.is_empty() { stored } else { seen };
    let mut workloads = Vec::new();
    for workload in &latest.workloads {
        known.note(workload.clone());
        workloads.extend(known.take(workload).map(|known| Workload {
            last_seen: known.last_seen.or_else(|| seen.last_seen.clone()).filter(|_| !seen.running),
            ..known
        }));
    }
    let mut former: Vec<_> = known.0.into_values().collect();
    former.retain(|workload| expiry(workload, retention).is_some_and(|expiry| expiry > now));
    former.sort_by_key(|workload| Reverse(workload.last_seen.clone()));
    let mut budget = MAX_USAGE_BYTES;
    Usage {
        running: seen.running,
        last_seen: seen.last_seen.clone(),
        workload_count: latest.workload_count,
        workloads: take_fitting(&workloads, &mut budget),
        former_workloads: take_fitting(&former, &mut budget),
    }
}

fn expiry(workload: &Workload, retention: Duration) -> Option<Timestamp> {
    workload.last_seen.as_ref()?.0.checked_add(retention).ok()
}

fn id(workload: &Workload) -> (String, String) {
    (workload.kind.clone(), workload.name.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Time {
        Time(Timestamp::from_second(second).unwrap())
    }

    fn workload(name: &str, first: i64, last: Option<i64>) -> Workload {
        let (first_seen, last_seen) = (Some(at(first)), last.map(at));
        Workload { name: name.into(), first_seen, last_seen, ..Workload::default() }
    }

    fn running(workloads: &[Workload], former: &[Workload]) -> Usage {
        let (workloads, former_workloads) = (workloads.to_vec(), former.to_vec());
        Usage { running: true, last_seen: None, workload_count: 1, workloads, former_workloads }
    }

    #[test]
    fn a_second_workload_leaves_the_firsts_record_until_its_retention_ends() {
        let merge = |stored: &Usage, seen: &Usage, now| {
            merge(stored, seen, at(now).0, Duration::from_secs(100))
        };
        let (web, worker) = (workload("web", 1, None), [workload("worker", 20, None)]);
        let left = [workload("web", 5, Some(10))];
        let stored = merge(&running(&[web], &[]), &running(&worker, &left), 30);
        assert_eq!(stored, running(&worker, &[workload("web", 1, Some(10))]));
        assert_eq!(merge(&stored, &running(&worker, &[]), 109), stored);
        assert_eq!(merge(&stored, &running(&worker, &[]), 110), running(&worker, &[]));

        let returned = merge(&stored, &running(&[workload("web", 50, None)], &[]), 60);
        assert_eq!(
            returned,
            running(&[workload("web", 1, None)], &[workload("worker", 20, Some(60))])
        );
    }
}
