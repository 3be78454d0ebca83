//! Which image each Pod counts towards, given its node's platform and the selected namespaces.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Container, Index};
use crate::operator::cronjob::CRONJOB;
use crate::operator::key::Key;
use crate::operator::pod::{ImageUse, Pod, RunningContainer};

#[derive(Debug, Default)]
pub(super) struct Pods {
    /// The keys are the Pod's namespace and name.
    records: HashMap<Arc<str>, HashMap<Box<str>, Record>>,
    /// The key is the node's name.
    platforms: HashMap<String, Arc<str>>,
    /// Pods have named these nodes before the watch of Nodes delivered them.
    awaited_nodes: HashSet<Box<str>>,
}

/// What the index keeps of one Pod.
#[derive(Debug)]
struct Record {
    node: Box<str>,
    started: Timestamp,
    uses: Box<[(Key, Arc<ImageUse>)]>,
    /// These are kept only for the node agents.
    containers: Box<[RunningContainer]>,
}

impl Record {
    fn containers(&self) -> impl Iterator<Item = (&Key, &Arc<ImageUse>, &RunningContainer)> {
        self.containers.iter().filter_map(|container| {
            let (key, found) =
                self.uses.iter().find(|(key, _)| *key.digest == container.image_digest)?;
            Some((key, found, container))
        })
    }
}

impl Index {
    pub fn apply_pod(&mut self, pod: &Pod, now: Timestamp) {
        let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
        let old = self.pods.records.get(&*namespace).and_then(|records| records.get(&*name));
        // A node may be deleted before its Pods are.
        let known = old.filter(|old| *old.node == *pod.node()).and_then(|old| old.uses.first());
        let platform = self.pods.platforms.get(pod.node()).cloned();
        let platform = platform.or_else(|| known.and_then(|(key, _)| key.platform.clone()));

        let keyed = |(digest, found): (String, ImageUse)| {
            let (namespace, platform) = (namespace.as_str().into(), platform.clone());
            (Key { namespace, digest: digest.into(), platform }, Arc::new(found))
        };
        let uses: Box<[_]> = pod.uses(&self.workload_labels).into_iter().map(keyed).collect();
        let containers: Box<[_]> =
            if self.has_agents { pod.running_containers().collect() } else { [].into() };
        if let Some(old) = old.filter(|old| old.uses == uses) {
            if old.containers != containers {
                self.replace_containers(&namespace, &name, containers, now);
            }
            return;
        }
        self.remove_pod(&namespace, &name, now);
        if uses.is_empty() {
            return;
        }
        if platform.is_none() {
            self.pods.awaited_nodes.insert(pod.node().into());
        }
        // The start is cut to whole seconds, as it will be stored.
        let started = Timestamp::from_second(pod.start_time().unwrap_or(now).as_second());
        let mut record =
            Record { node: pod.node().into(), started: started.unwrap_or(now), uses, containers };
        if self.is_target(&namespace) {
            self.attach(&mut record, now);
        }
        self.pods.records.entry(namespace.into()).or_default().insert(name.into(), record);
    }

    pub fn remove_pod(&mut self, namespace: &str, name: &str, now: Timestamp) {
        let Some(records) = self.pods.records.get_mut(namespace) else { return };
        let Some(record) = records.remove(name) else { return };
        if records.is_empty() {
            self.pods.records.remove(namespace);
        }
        if self.is_target(namespace) {
            self.remove_containers(&record, now);
            for (key, old) in &record.uses {
                self.update(key, |entry| entry.detach(old, now));
            }
        }
    }

    /// Forgets the Pods for which `exists(namespace, name)` is false.
    pub fn retain_pods(
        &mut self,
        namespace: Option<&str>,
        exists: impl Fn(&str, &str) -> bool,
        now: Timestamp,
    ) {
        let is_inside = |other: &str| namespace.is_none_or(|namespace| namespace == other);
        for (namespace, name) in
            self.pods.find(|namespace, name, _| is_inside(namespace) && !exists(namespace, name))
        {
            self.remove_pod(&namespace, &name, now);
        }
    }

    pub fn apply_node(&mut self, node: &str, platform: &str, now: Timestamp) {
        let platform = Arc::<str>::from(platform);
        self.pods.platforms.insert(node.to_owned(), Arc::clone(&platform));
        if !self.pods.awaited_nodes.remove(node) {
            return;
        }
        for (namespace, name) in self.pods.find(|_, _, record| *record.node == *node) {
            let records = self.pods.records.get_mut(&namespace);
            let Some(mut record) = records.and_then(|records| records.remove(&name)) else {
                continue;
            };
            let is_target = self.is_target(&namespace);
            if is_target {
                self.withdraw(&record, now);
            }
            record.uses.iter_mut().for_each(|(key, _)| key.platform = Some(Arc::clone(&platform)));
            if is_target {
                self.attach(&mut record, now);
            }
            self.pods.records.entry(namespace).or_default().insert(name, record);
        }
    }

    pub fn retain_nodes(&mut self, exists: impl Fn(&str) -> bool) {
        self.pods.platforms.retain(|node, _| exists(node));
    }

    pub fn select_namespace(&mut self, namespace: &str, now: Timestamp) {
        let was_target = self.is_target(namespace);
        if self.namespaces.known.insert(namespace.into()) {
            self.retarget(namespace, was_target, now);
        }
    }

    /// Forgets the unselected namespaces. Their reports then age as if the Pods had left.
    pub fn retain_namespaces(&mut self, is_selected: impl Fn(&str) -> bool, now: Timestamp) {
        let gone = self.namespaces.known.iter().filter(|name| !is_selected(name));
        for namespace in gone.cloned().collect::<Vec<_>>() {
            let was_target = self.is_target(&namespace);
            self.namespaces.known.remove(&namespace);
            self.namespaces.labels.remove(&*namespace);
            self.retarget(&namespace, was_target, now);
        }
    }

    fn retarget(&mut self, namespace: &str, was_target: bool, now: Timestamp) {
        self.touch_namespace(namespace);
        if self.is_target(namespace) == was_target {
            return;
        }
        if let Some((namespace, mut records)) = self.pods.records.remove_entry(namespace) {
            for record in records.values_mut() {
                if was_target { self.withdraw(record, now) } else { self.attach(record, now) }
            }
            self.pods.records.insert(namespace, records);
        }
        self.schedule_all(namespace, now);
        self.update_all(Some(namespace), |_, _| {});
    }

    /// Counts the Pod, and swaps its copies for those that the index already holds.
    fn attach(&mut self, record: &mut Record, now: Timestamp) {
        for (key, new) in &mut record.uses {
            let slot = self.entries.entry(key.clone());
            *key = slot.key().clone();
            *new = slot.or_default().attach(Arc::clone(new), record.started);
            self.changed.push(key.clone());
        }
        self.add_containers(record, now);
        if let Some((key, first)) = record.uses.first().filter(|it| it.1.workload.kind == CRONJOB) {
            self.schedule(&key.namespace, &first.workload.name, now);
        }
    }

    /// Stops counting a Pod that was counted under the wrong key, and so needs no report there.
    fn withdraw(&mut self, record: &Record, now: Timestamp) {
        self.remove_containers(record, now);
        for (key, old) in &record.uses {
            self.update(key, |entry| {
                entry.detach(old, now);
                entry.departed = None;
            });
        }
    }

    /// Notes that a container of the Pod has started or ended, which is no change of its usage.
    fn replace_containers(
        &mut self,
        namespace: &str,
        name: &str,
        containers: Box<[RunningContainer]>,
        now: Timestamp,
    ) {
        let records = self.pods.records.get_mut(namespace);
        let Some((name, mut record)) = records.and_then(|it| it.remove_entry(name)) else { return };
        // A container that runs on keeps what its agent has observed.
        for (key, _, old) in record.containers().filter(|(.., it)| !containers.contains(it)) {
            self.remove_container(&record.node, key, &old.id, now);
        }
        record.containers = containers;
        if self.is_target(namespace) {
            self.add_containers(&record, now);
        }
        self.pods.records.entry(namespace.into()).or_default().insert(name, record);
    }

    fn add_containers(&mut self, record: &Record, now: Timestamp) {
        for (key, found, &RunningContainer { ref id, started, .. }) in record.containers() {
            let container = Container {
                image_use: Arc::clone(found),
                started,
                observation: None,
                awaited_since: now,
            };
            self.add_container(&record.node, key, id, container);
        }
    }

    fn remove_containers(&mut self, record: &Record, now: Timestamp) {
        for (key, _, container) in record.containers() {
            self.remove_container(&record.node, key, &container.id, now);
        }
    }
}

impl Pods {
    fn find(&self, is_wanted: impl Fn(&str, &str, &Record) -> bool) -> Vec<(Arc<str>, Box<str>)> {
        let all = self.records.iter().flat_map(|(namespace, records)| {
            records.iter().map(move |(name, record)| (namespace, name, record))
        });
        all.filter(|(namespace, name, record)| is_wanted(namespace, name, record))
            .map(|(namespace, name, _)| (Arc::clone(namespace), name.clone()))
            .collect()
    }
}
