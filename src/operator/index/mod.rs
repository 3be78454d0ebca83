//! The cluster as the operator knows it. Watches write to it, and workers ask it what to do.
//!
//! The index does no input or output. Every change notes the images that it bears on, and
//! [`Index::take_changed`] hands those to the queue.

mod entry;
mod facts;
mod plan;
mod pods;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::key::Key;
use super::members::Members;
use crate::api::{ContainerSBOM, PopularityReport, Report};
pub use entry::{Entry, Findings};
pub use facts::Health;
use facts::{Facts, PopularityFacts, SbomFacts};
pub use plan::{Action, HUB_COUNTS_LAST, Plan, Rules, Task, Update};

/// A watch: the plural of its kind, and its namespace unless it spans the cluster.
pub type Source = (String, Option<String>);

#[derive(Debug, Default)]
pub struct Index {
    entries: BTreeMap<Key, Entry>,
    pods: pods::Pods,
    /// Watches that are listing. What they have not reached yet must not be taken for absent.
    listing: HashSet<Source>,
    members: Members,
    changed: Vec<Key>,
}

/// A kind of report that the index keeps facts on.
pub trait Indexed: Report {
    type Facts: AsRef<Facts> + for<'a> From<&'a Self>;

    fn slot(entry: &mut Entry) -> &mut Option<Self::Facts>;
}

impl Index {
    pub fn take_changed(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.changed)
    }

    /// Empty until the watches of the key's namespace have synced, and for other replicas' images.
    pub fn plan(&mut self, key: &Key, rules: &Rules, now: Timestamp) -> Plan {
        let is_synced = self.is_synced(Some(&key.namespace));
        let Some(entry) = self.entries.get_mut(key).filter(|_| is_synced) else {
            return Plan::default();
        };
        let plan =
            if self.members.is_mine(key) { entry.plan(rules, now) } else { entry.stand_by(now) };
        if entry.is_empty() {
            self.entries.remove(key);
            return Plan::default();
        }
        plan
    }

    /// The entry, if it is this replica's.
    pub fn mine(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key).filter(|_| self.members.is_mine(key))
    }

    pub fn all_mine(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter().filter(|(key, _)| self.members.is_mine(key))
    }

    pub fn update(&mut self, key: &Key, change: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.entries.get_mut(key) {
            change(entry);
            self.changed.push(key.clone());
        }
    }

    /// Changes the entries of one namespace, or of all.
    pub fn update_all(
        &mut self,
        namespace: Option<&str>,
        mut change: impl FnMut(&Key, &mut Entry),
    ) {
        let first = Key { namespace: namespace.unwrap_or_default().into(), ..Key::default() };
        let is_inside = |key: &Key| namespace.is_none_or(|name| *key.namespace == *name);
        for (key, entry) in self.entries.range_mut(first..).take_while(|(key, _)| is_inside(key)) {
            change(key, entry);
            self.changed.push(key.clone());
        }
    }

    /// The name that the key's reports have, or should get.
    pub fn report_name(&self, key: &Key) -> Option<String> {
        let entry = self.entries.get(key)?;
        if let Some(name) = entry.name() {
            return Some(name.to_owned());
        }
        let image = &entry.uses().next()?.image;
        let readable = key.readable_name(image);
        let first = Key { namespace: Arc::clone(&key.namespace), ..Key::default() };
        let is_taken = (self.entries.range(first..))
            .take_while(|(other, _)| other.namespace == key.namespace)
            .any(|(_, other)| other.name() == Some(&readable));
        Some(if is_taken { key.unique_name(image) } else { readable })
    }

    /// Notes a stored report. While a watch lists, its word is final: etcd may have been restored.
    pub fn apply_report<R: Indexed>(&mut self, report: &R) {
        let (key, facts) = (key_of(report), R::Facts::from(report));
        let is_listing = !self.is_synced(Some(&key.namespace));
        let slot = R::slot(self.entries.entry(key.clone()).or_default());
        let new = facts.as_ref();
        let supersedes =
            |old: &Facts| old.name == new.name && (is_listing || old.revision <= new.revision);
        if slot.as_ref().is_none_or(|old| supersedes(old.as_ref())) {
            *slot = Some(facts);
            self.changed.push(key);
        }
    }

    pub fn remove_report<R: Indexed>(&mut self, key: &Key, name: &str) {
        self.update(key, |entry| {
            if R::slot(entry).take_if(|facts| facts.as_ref().name == name).is_some() {
                entry.forget_attempts();
            }
        });
    }

    /// `exists` takes a namespace and a name.
    pub fn retain_reports<R: Indexed>(
        &mut self,
        namespace: Option<&str>,
        exists: impl Fn(&str, &str) -> bool,
    ) {
        self.update_all(namespace, |key, entry| {
            R::slot(entry).take_if(|facts| !exists(&key.namespace, &facts.as_ref().name));
        });
    }

    pub fn begin_listing(&mut self, source: Source) {
        self.listing.insert(source);
    }

    pub fn end_listing(&mut self, source: &Source) {
        if self.listing.remove(source) {
            self.update_all(source.1.as_deref(), |_, _| {});
        }
    }

    pub fn is_listing(&self, source: &Source) -> bool {
        self.listing.contains(source)
    }

    /// Whether every watch that bears on one namespace, or on any, has listed.
    pub fn is_synced(&self, namespace: Option<&str>) -> bool {
        let bears =
            |(_, watched): &Source| watched.as_deref().zip(namespace).is_none_or(|(a, b)| a == b);
        !self.listing.iter().any(bears)
    }

    pub fn members(&self) -> &Members {
        &self.members
    }

    pub fn set_members(&mut self, members: Members) {
        self.members = members;
        self.update_all(None, |_, _| {});
    }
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
