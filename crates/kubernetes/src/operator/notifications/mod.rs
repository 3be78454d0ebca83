//! Tells a webhook of each new finding once.
//!
//! One replica does so for the whole cluster, so that a batch is one message. Each report records
//! in an annotation what has been announced, and a new image takes over its predecessors' records.
//! The annotation is written after the call, so a crash between the two repeats a message, and
//! nothing loses one.

mod announced;
mod message;
mod webhook;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::api::{Patch, PatchParams};
use layerprint_scanner::advisory::{Finding, findings_in};
use serde_json::{Value, json};

use self::announced::Announced;
use self::message::{Kind, Message};
pub use self::webhook::Webhook;
use super::error::ignore_not_found;
use super::index::{Entry, Health, Sighting};
use super::store::packages;
use super::{Context, Error, Key};
use crate::api::{self, ContainerSBOM, Report, label, read_contents};

/// The first summary waits for the remaining scans only while one ends this often.
const MAX_STANDSTILL: Duration = Duration::from_mins(10);
/// Of one image, only this many findings are announced, the most urgent first. Their hashes take
/// 16 KiB of its report.
const MAX_ANNOUNCED: usize = 2000;

/// The state of the replica that calls the webhook.
struct Notifier<'a> {
    context: &'a Context,
    webhook: &'a Webhook,
    leads_since: Instant,
    /// This is `None` once the cluster's summary has been written.
    first_scan: Option<FirstScan>,
    /// This holds the revision at which each report was last examined.
    examined: HashMap<Key, u64>,
    /// This message is repeated until it is delivered, and no other is made meanwhile.
    undelivered: Option<Value>,
    /// These records, with their reports' names, are written once the message is delivered.
    unwritten: HashMap<Key, (String, Announced)>,
}

/// The scans that the summary waits for.
struct FirstScan {
    /// This is `None` until the cluster runs an image.
    awaited: Option<HashSet<Key>>,
    progressed: Instant,
}

pub async fn follow(context: Arc<Context>) {
    let Some(webhook) = &context.config.webhook else { return };
    let mut notifier = None;
    loop {
        tokio::time::sleep(webhook.interval).await;
        if !leads(&context) {
            notifier = None;
        } else if context.index().is_synced(None) {
            notifier.get_or_insert_with(|| Notifier::new(&context, webhook)).round().await;
        }
    }
}

fn leads(context: &Context) -> bool {
    context.index().members().is_mine(&Key::default())
}

impl<'a> Notifier<'a> {
    fn new(context: &'a Context, webhook: &'a Webhook) -> Self {
        let now = Instant::now();
        let first_scan = Some(FirstScan { awaited: None, progressed: now });
        let (examined, undelivered, unwritten) = Default::default();
        Self { context, webhook, leads_since: now, first_scan, examined, undelivered, unwritten }
    }

    async fn round(&mut self) {
        let context = self.context;
        // The replica that led before may not have noticed the change yet.
        if context.index().members().count() > 1
            && self.leads_since.elapsed() < context.config.lease_duration
        {
            return;
        }
        if self.undelivered.is_none()
            && let Some(kind) = self.next_kind()
        {
            self.undelivered = self.collect(kind).await.into_body(self.webhook.severity);
        }
        if let Some(body) = &self.undelivered {
            if !leads(context) {
                return;
            }
            let result = self.webhook.post(body).await;
            context.metrics.notification(if result.is_ok() { "delivered" } else { "failed" });
            if let Err(error) = result {
                return context.note_error("notification", &error);
            }
            self.undelivered = None;
        }
        self.write_records().await;
    }

    /// Returns `None` while the first scan of the cluster is under way.
    fn next_kind(&mut self) -> Option<Kind> {
        let index = self.context.index();
        self.first_scan.take_if(|_| {
            index.all().any(|(_, it)| it.sbom.as_ref().is_some_and(|it| it.is_announced))
        });
        let Some(FirstScan { awaited, progressed }) = &mut self.first_scan else {
            return Some(Kind::NewFindings);
        };
        let in_use = || index.all().filter(|(_, entry)| entry.is_in_use());
        in_use().next()?;
        let is_awaited = |key| awaited.as_ref().is_none_or(|awaited| awaited.contains(key));
        let remaining = in_use().filter(|(key, entry)| is_awaited(*key) && is_under_way(entry));
        let remaining: HashSet<_> = remaining.map(|(key, _)| key.clone()).collect();
        if awaited.as_ref().is_none_or(|before| remaining.len() < before.len()) {
            *progressed = Instant::now();
        }
        let is_over = awaited.insert(remaining).is_empty() || progressed.elapsed() > MAX_STANDSTILL;
        self.first_scan.take_if(|_| is_over).map(|_| Kind::Summary)
    }

    /// Examines the reports in use that have changed since they were last examined.
    async fn collect(&mut self, kind: Kind) -> Message {
        let ready: Vec<_> = {
            let index = self.context.index();
            let in_use = index.all().filter(|(_, it)| it.is_in_use() && !is_under_way(it));
            let facts = in_use.filter_map(|(key, it)| {
                Some((key, it.sbom.as_ref().filter(|it| it.totals.is_some())?))
            });
            facts
                .map(|(key, it)| (key.clone(), it.common.name.clone(), it.common.revision))
                .collect()
        };
        let (mut message, earlier) = (Message::new(kind), std::mem::take(&mut self.examined));
        for (key, name, revision) in ready {
            if earlier.get(&key) != Some(&revision) {
                if message.is_full() {
                    continue;
                }
                if let Err(error) = self.examine(&key, name, &mut message).await {
                    self.context.note_error(&format!("notification of {key}"), &error);
                    continue;
                }
            }
            self.examined.insert(key, revision);
        }
        message
    }

    /// Adds the report's new findings to `message`, and notes them as announced.
    async fn examine(
        &mut self,
        key: &Key,
        name: String,
        message: &mut Message,
    ) -> Result<(), Error> {
        let api = self.context.api::<ContainerSBOM>(&key.namespace);
        let Some(report) = api.get_opt(&name).await? else { return Ok(()) };
        let own =
            self.unwritten.get(key).map(|(_, it)| it.clone()).or_else(|| Announced::of(&report));
        let _grant = self.context.reserve_memory(packages(&report)).await?;
        let contents = match read_contents(&self.context.client, report.clone()).await {
            Ok(contents) => contents,
            Err(api::Error::Kubernetes(error)) => return Err(error.into()),
            // The report will be rebuilt, and then examined again.
            Err(_) => return Ok(()),
        };
        let findings = || findings_in(&contents.sbom, Some(&contents.assessment));
        let lowest = self.webhook.severity;
        let is_due = |it: &Finding| it.is_open() && it.severity >= lowest;

        let mut known = own.clone().unwrap_or_default();
        if own.is_none() || findings().any(|(it, package)| is_due(it) && !known.has(it, package)) {
            known.extend(&self.of_predecessors(key, &report).await?);
        }
        let mut record = Announced::default();
        for (finding, package) in findings() {
            let is_known = known.has(finding, package);
            let is_kept = (is_known || is_due(finding)) && record.len() < MAX_ANNOUNCED;
            if is_kept && record.insert(finding, package) && !is_known {
                message.add(&report, finding);
            }
        }
        if own.is_none_or(|own| !own.covers(&record)) {
            self.unwritten.insert(key.clone(), (name, record));
        }
        Ok(())
    }

    async fn of_predecessors(&self, key: &Key, report: &ContainerSBOM) -> Result<Announced, Error> {
        let usage = report.usage().cloned().unwrap_or_default();
        let workloads = usage.workloads.iter().map(|it| Sighting::of(it, &usage));
        let predecessors = self.context.index().predecessors(
            key,
            &report.image().image,
            workloads,
            |key, facts| facts.is_announced || self.unwritten.contains_key(key),
        );
        let (api, mut all) =
            (self.context.api::<ContainerSBOM>(&key.namespace), Announced::default());
        for (key, name) in predecessors {
            match self.unwritten.get(&key) {
                Some((_, record)) => all.extend(record),
                None => all.extend(
                    &api.get_opt(&name).await?.as_ref().and_then(Announced::of).unwrap_or_default(),
                ),
            }
        }
        Ok(all)
    }

    /// A record that cannot be written is kept for the next round.
    async fn write_records(&mut self) {
        let context = self.context;
        for (key, (name, record)) in std::mem::take(&mut self.unwritten) {
            let patch =
                json!({"metadata": {"annotations": {label::ANNOUNCED: record.to_annotation()}}});
            let api = context.api::<ContainerSBOM>(&key.namespace);
            let written = api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
            if let Err(error) = ignore_not_found(written.map(|report| context.stored(&report))) {
                context.note_error(&format!("record of the notification of {key}"), &error.into());
                self.unwritten.insert(key, (name, record));
            }
        }
    }
}

/// Whether the image's first scan, or its first match against advisories, has yet to end.
fn is_under_way(entry: &Entry) -> bool {
    entry.sbom.as_ref().is_none_or(|facts| {
        facts.common.health == Health::Pending
            || facts.totals.as_ref().is_some_and(|it| it.awaits_download)
    })
}
