//! The cluster as the operator knows it. Watches write to it, and workers ask it what to do.
//!
//! The index does no input or output. Every change notes the images that it affects, and
//! [`Index::take_changed`] hands those to the queue.

mod containers;
mod cronjobs;
mod entry;
mod facts;
#[cfg(test)]
mod histories;
mod listing;
mod namespaces;
mod nodes;
mod plan;
mod pods;
mod predecessors;
mod storage;
#[cfg(test)]
mod tests;
mod unreported;
mod usage;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Bound, Range};
use std::sync::Arc;

use jiff::Timestamp;
use wildmatch::WildMatch;

use super::config::WatchScope;
use super::key::{Key, repository};
use super::members::Members;
use crate::api::{ContainerSBOM, PopularityReport, Report};
pub use containers::Container;
pub use entry::{Entry, FindingsState};
pub use facts::{Health, SbomFacts, Sighting, Totals};
use facts::{PopularityFacts, ReportFacts};
pub use listing::ListingId;
pub use namespaces::NamespacePlan;
pub use plan::{Action, HUB_COUNTS_LIFETIME, Plan, PlanSettings, Task, Update};
pub use storage::Allowance;

#[derive(Debug, Default)]
pub struct Index {
    entries: BTreeMap<Key, Entry>,
    pods: pods::Pods,
    cronjobs: cronjobs::CronJobs,
    has_agents: bool,
    /// The key is the node's name. Without agents, there are none.
    nodes: HashMap<Arc<str>, nodes::Node>,
    namespaces: namespaces::Namespaces,
    listings: listing::Listings,
    workload_labels: Vec<String>,
    members: Members,
    storage: storage::Storage,
    changed: Vec<Key>,
}

/// A kind of report that the index keeps facts on.
pub trait Indexed: Report {
    type Facts: AsRef<ReportFacts> + for<'a> From<&'a Self>;

    fn slot(entry: &mut Entry) -> &mut Option<Self::Facts>;
}

impl Index {
    pub fn new(scope: &WatchScope, excluded: &[String], workload_labels: &[String]) -> Self {
        let mut index = Self { workload_labels: workload_labels.to_vec(), ..Self::default() };
        index.namespaces.excluded =
            excluded.iter().map(|pattern| WildMatch::new(pattern)).collect();
        index.namespaces.is_open = *scope == WatchScope::Cluster;
        if let WatchScope::Listed(names) = scope {
            index.namespaces.known.extend(names.iter().map(|name| name.as_str().into()));
        }
        index
    }

    pub fn take_changed(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.changed)
    }

    /// Plans the next work for an image. The plan is empty until the watches of its namespace have
    /// synced, and holds no work for another replica's image.
    pub fn plan(&mut self, key: &Key, settings: &PlanSettings, now: Timestamp) -> Plan {
        if !self.is_synced(Some(&key.namespace)) {
            return Plan::default();
        }
        if self.entries.get(key).is_some_and(|it| it.rank.is_none() && it.running_pods() > 0) {
            self.rank(&key.namespace);
        }
        let is_mine = self.members.is_mine(key)
            && !self.is_left_to_others(&key.namespace, &settings.operator);
        let must_shrink = self.must_shrink(key, settings.storage_budget);
        let Some(entry) = self.entries.get_mut(key) else { return Plan::default() };
        let plan =
            if is_mine { entry.plan(settings, must_shrink, now) } else { entry.stand_by(now) };
        if entry.is_empty() {
            self.entries.remove(key);
            return Plan::default();
        }
        plan
    }

    /// Returns the entry if it belongs to this replica.
    pub fn mine(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key).filter(|_| self.members.is_mine(key))
    }

    pub fn all(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter()
    }

    pub fn all_mine(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.all().filter(|(key, _)| self.members.is_mine(key))
    }

    pub fn update(&mut self, key: &Key, change: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.entries.get_mut(key) {
            self.storage.used_bytes -= entry.stored_bytes();
            change(entry);
            self.storage.used_bytes += entry.stored_bytes();
            self.changed.push(key.clone());
        }
    }

    /// Changes the entries of one namespace, or of all.
    pub fn update_all(
        &mut self,
        namespace: Option<&str>,
        mut change: impl FnMut(&Key, &mut Entry),
    ) {
        for (key, entry) in self.entries.range_mut(keys_within(namespace)) {
            self.storage.used_bytes -= entry.stored_bytes();
            change(key, entry);
            self.storage.used_bytes += entry.stored_bytes();
            self.changed.push(key.clone());
        }
    }

    /// Returns the name that the key's reports have, or should get.
    pub fn report_name(&self, key: &Key) -> Option<String> {
        let entry = self.entries.get(key)?;
        if let Some(name) = entry.name() {
            return Some(name.to_owned());
        }
        let image = &entry.uses().next()?.image;
        let readable = key.readable_name(image);
        let mut neighbours = self.entries.range(keys_of(&key.namespace));
        let is_taken = neighbours.any(|(_, other)| other.name() == Some(&readable));
        Some(if is_taken { key.unique_name(image) } else { readable })
    }

    /// Notes a stored report. While a watch lists, even an older revision is accepted, because etcd
    /// may have been restored.
    pub fn apply_report<R: Indexed>(&mut self, report: &R, now: Timestamp) {
        let (key, facts) = (key_of(report), R::Facts::from(report));
        let is_listing = !self.is_synced(Some(&key.namespace));
        let slot = R::slot(self.entries.entry(key.clone()).or_default());
        let new = facts.as_ref();
        let supersedes = |old: &ReportFacts| {
            old.name == new.name && (is_listing || old.revision <= new.revision)
        };
        if slot.as_ref().is_none_or(|old| supersedes(old.as_ref())) {
            self.storage.used_bytes += new.bytes;
            self.storage.used_bytes -= slot.replace(facts).map_or(0, |old| old.as_ref().bytes);
            self.recall_runs(&key, report, now);
            self.changed.push(key);
        }
    }

    /// Has the reports that have chunks read again, if `is_meant` accepts their name.
    pub fn recheck_chunks(&mut self, namespace: Option<&str>, is_meant: impl Fn(&str) -> bool) {
        for (key, entry) in self.entries.range_mut(keys_within(namespace)) {
            let facts = entry.sbom.as_ref();
            if facts.is_some_and(|facts| facts.has_chunks && is_meant(&facts.common.name)) {
                entry.recheck_findings();
                self.changed.push(key.clone());
            }
        }
    }

    /// Returns the manifests in repository `of` that the namespace's reports say are running.
    pub fn running_manifests(&self, namespace: &str, of: &str) -> Vec<String> {
        let reports = self.entries.range(keys_of(namespace)).filter_map(|(_, it)| it.sbom.as_ref());
        let running =
            reports.filter(|facts| facts.common.running && repository(&facts.image) == of);
        running.filter_map(|facts| facts.manifest_digest.as_deref().map(str::to_owned)).collect()
    }

    /// Ranks the namespace's images by their number of running Pods.
    fn rank(&mut self, namespace: &str) {
        let entries = self.entries.range(keys_of(namespace));
        let mut counts: Vec<_> = entries.map(|(_, entry)| entry.running_pods()).collect();
        counts.sort_unstable_by(|left, right| right.cmp(left));
        for (key, entry) in self.entries.range_mut(keys_of(namespace)) {
            let pods = entry.running_pods();
            let ahead = counts.partition_point(|&count| count > pods);
            let rank = u32::try_from(ahead + 1).ok().filter(|_| pods > 0);
            if std::mem::replace(&mut entry.rank, rank) != rank {
                self.changed.push(key.clone());
            }
        }
    }

    pub fn remove_report<R: Indexed>(&mut self, key: &Key, name: &str) {
        self.update(key, |entry| {
            if R::slot(entry).take_if(|facts| facts.as_ref().name == name).is_some() {
                entry.forget_attempts();
            }
        });
    }

    /// Forgets the reports for which `exists(namespace, name)` is false.
    pub fn retain_reports<R: Indexed>(
        &mut self,
        namespace: Option<&str>,
        exists: impl Fn(&str, &str) -> bool,
    ) {
        self.update_all(namespace, |key, entry| {
            let is_gone = |facts: &mut R::Facts| !exists(&key.namespace, &facts.as_ref().name);
            if R::slot(entry).take_if(is_gone).is_some() {
                entry.forget_attempts();
            }
        });
    }

    pub fn members(&self) -> &Members {
        &self.members
    }

    pub fn set_members(&mut self, members: Members) {
        self.members = members;
        self.touch_namespaces();
        self.update_all(None, |_, _| {});
    }
}

/// Returns the range of a namespace's keys. This works because no namespace's name has a zero byte.
fn keys_of(namespace: &str) -> Range<Key> {
    Key::of_namespace(namespace)..Key::of_namespace(&format!("{namespace}\0"))
}

fn keys_within(namespace: Option<&str>) -> (Bound<Key>, Bound<Key>) {
    namespace.map(keys_of).map_or((Bound::Unbounded, Bound::Unbounded), |keys| {
        (Bound::Included(keys.start), Bound::Excluded(keys.end))
    })
}

pub fn key_of(report: &impl Report) -> Key {
    Key::new(report.meta().namespace.as_deref().unwrap_or_default(), report.image())
}

impl Indexed for ContainerSBOM {
    type Facts = SbomFacts;

    fn slot(entry: &mut Entry) -> &mut Option<SbomFacts> {
        &mut entry.sbom
    }
}

impl Indexed for PopularityReport {
    type Facts = PopularityFacts;

    fn slot(entry: &mut Entry) -> &mut Option<PopularityFacts> {
        &mut entry.popularity
    }
}
