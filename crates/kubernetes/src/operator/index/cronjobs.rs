//! Keeps the images of a CronJob's latest run in use until its next one.
//!
//! Runs are followed rather than the template, since only a node knows an image's digest, and
//! admission webhooks rename images and add others. The template only tells when one is dropped.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Index, keys_of};
use crate::api::{Report, Workload};
use crate::operator::cronjob::{CRONJOB, CronJob};
use crate::operator::key::Key;

/// The CronJobs' templates, keyed by namespace and then by name.
pub(super) type CronJobs = BTreeMap<Arc<str>, BTreeMap<String, Template>>;

/// What the index keeps of a CronJob's spec.
#[derive(Debug)]
pub(super) struct Template {
    pub workload: Workload,
    pub images: Vec<String>,
    pub is_suspended: bool,
    /// This is true if it dropped an image of its latest run, and so will run an unknown one.
    pub has_changed: bool,
}

/// The last time that a CronJob ran one image.
#[derive(Debug)]
pub(super) struct Run {
    pub workload: Workload,
    pub image: String,
    /// A run known only from a stored report starts at the epoch, so that any Pod is later.
    pub started: Timestamp,
    pub was_in_template: bool,
    /// This is true if the next run is expected to use the same image.
    pub is_scheduled: bool,
}

impl Index {
    pub fn apply_cronjob(&mut self, cronjob: &CronJob, now: Timestamp) {
        let (namespace, name) = (cronjob.namespace().unwrap_or_default(), cronjob.name_any());
        let template = Template {
            workload: cronjob.workload(&self.workload_labels),
            images: cronjob.images(),
            is_suspended: cronjob.is_suspended(),
            has_changed: false,
        };
        self.cronjobs.entry(namespace.as_str().into()).or_default().insert(name.clone(), template);
        self.schedule(&namespace, &name, now);
    }

    /// Forgets the CronJobs for which `exists(namespace, name)` is false.
    pub fn retain_cronjobs(
        &mut self,
        namespace: Option<&str>,
        exists: impl Fn(&str, &str) -> bool,
        now: Timestamp,
    ) {
        let mut gone = Vec::new();
        self.cronjobs.retain(|own, templates| {
            if namespace.is_none_or(|namespace| namespace == &**own) {
                let removed = templates.extract_if(.., |name, _| !exists(own, name));
                gone.extend(removed.map(|(name, _)| (Arc::clone(own), name)));
            }
            !templates.is_empty()
        });
        for (namespace, name) in gone {
            self.schedule(&namespace, &name, now);
        }
    }

    /// Restores runs from a report, because after a restart a CronJob may have no Pod to show them.
    pub(super) fn recall_runs(&mut self, key: &Key, report: &impl Report, now: Timestamp) {
        let usage = report.usage().filter(|usage| usage.running);
        let workloads = usage.into_iter().flat_map(|usage| &usage.workloads);
        for workload in workloads.filter(|workload| workload.kind == CRONJOB) {
            if let Some(entry) = self.entries.get_mut(key) {
                entry.recall_run(workload, &report.image().image);
            }
            self.schedule(&key.namespace, &workload.name, now);
        }
    }

    pub(super) fn schedule_all(&mut self, namespace: &str, now: Timestamp) {
        let names = self.cronjobs.get(namespace).into_iter().flat_map(BTreeMap::keys);
        for name in names.cloned().collect::<Vec<_>>() {
            self.schedule(namespace, &name, now);
        }
    }

    /// Decides anew which images the CronJob `name` keeps in use.
    pub(super) fn schedule(&mut self, namespace: &str, name: &str, now: Timestamp) {
        let (is_target, is_synced) = (self.is_target(namespace), self.is_synced(Some(namespace)));
        let template = self.cronjobs.get_mut(namespace).and_then(|all| all.get_mut(name));
        let mut latest_of = BTreeMap::<String, Timestamp>::new();
        for (_, entry) in self.entries.range_mut(keys_of(namespace)) {
            if let Some(run) = entry.note_runs(name) {
                let latest = latest_of.entry(run.image.clone()).or_insert(run.started);
                *latest = run.started.max(*latest);
            }
        }
        let (latest, mut has_changed) = (latest_of.values().max().copied(), false);
        for (key, entry) in self.entries.range_mut(keys_of(namespace)) {
            let Some(run) = entry.runs.get_mut(name) else { continue };
            let is_named = template.as_ref().is_some_and(|it| it.images.contains(&run.image));
            run.was_in_template |= is_named;
            let is_scheduled = if is_named {
                // Containers start one by one, so only a later run of the same name replaces it.
                latest_of.get(&run.image) == Some(&run.started)
            } else {
                has_changed |= run.was_in_template && latest == Some(run.started);
                !run.was_in_template && latest == Some(run.started)
            };
            let is_active = is_target && template.as_ref().is_some_and(|it| !it.is_suspended);
            if entry.set_scheduled(name, is_active && is_scheduled, now) {
                self.changed.push(key.clone());
            }
            if template.is_none() && is_synced {
                entry.runs.remove(name);
            }
        }
        if let Some(template) = template {
            template.has_changed = has_changed;
        }
        self.touch_namespace(namespace);
    }
}
