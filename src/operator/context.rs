//! What the operator's tasks share.

use std::time::Duration;

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource};
use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use super::index::{Entry, Index, Rules};
use super::key::Key;
use super::metrics::Metrics;
use super::queue::Queue;
use super::state::{HubAnswers, MirrorSets, Models, Results};
use super::{Config, Error};

/// The API server gives up on a request after a minute.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

pub struct Context {
    pub config: Config,
    pub client: Client,
    /// Without a timeout, since a watch may be silent for long.
    pub watch_client: Client,
    pub queues: Queues,
    pub metrics: Metrics,
    pub models: Models,
    pub results: Results,
    pub mirror_sets: MirrorSets,
    pub hub_answers: HubAnswers,
    /// Held while a large inventory is written, so that only one is in memory for that.
    pub large_write: tokio::sync::Mutex<()>,
    pub stopping: CancellationToken,
    index: Mutex<Index>,
}

pub struct Queues {
    pub reports: Queue,
    /// Images whose results are at hand, which need only the registry's permission.
    pub checks: Queue,
    pub scans: Queue,
    pub advisories: Queue,
    pub uploads: Queue,
    pub hub: Queue,
}

impl Queues {
    fn new(scan_workers: usize) -> Self {
        let (soon, late) = (Duration::from_secs(30), Duration::from_mins(15));
        Self {
            reports: Queue::new("reports", 4, soon),
            checks: Queue::new("checks", 8, soon),
            scans: Queue::new("scans", scan_workers, soon),
            advisories: Queue::new("advisories", 2, soon),
            uploads: Queue::new("uploads", 1, late),
            hub: Queue::new("hub", 1, late),
        }
    }

    pub fn all(&self) -> [&Queue; 6] {
        [&self.reports, &self.checks, &self.scans, &self.advisories, &self.uploads, &self.hub]
    }
}

impl Context {
    pub async fn connect(config: Config) -> Result<Self, Error> {
        let cluster = kube::Config::infer().await?;
        let mut impatient = cluster.clone();
        (impatient.read_timeout, impatient.reset_reader_on_write) = (Some(REQUEST_TIMEOUT), true);
        Ok(Self {
            client: impatient.try_into()?,
            watch_client: cluster.try_into()?,
            queues: Queues::new(config.workers),
            metrics: Metrics::new(),
            models: Models::new(),
            results: Results::default(),
            mirror_sets: MirrorSets::new(&config),
            hub_answers: HubAnswers::default(),
            large_write: tokio::sync::Mutex::default(),
            stopping: CancellationToken::new(),
            index: Mutex::default(),
            config,
        })
    }

    /// For reading. Changes go through [`change`](Self::change).
    pub fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock()
    }

    /// Changes the index, and queues the images that this bears on.
    pub fn change<T>(&self, change: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index();
        let (result, changed) = (change(&mut index), index.take_changed());
        drop(index);
        for key in changed {
            self.queues.reports.push(key);
        }
        result
    }

    pub fn change_entry(&self, key: &Key, change: impl FnOnce(&mut Entry)) {
        self.change(|index| index.update(key, change));
    }

    pub fn rules(&self) -> Rules {
        Rules {
            model: self.models.required_id(),
            estimators: self.config.estimators.id().to_owned(),
            retention: self.config.retention,
            usage_interval: self.config.usage_interval,
            advisories: self.config.feed.is_some(),
            uploads: self.config.dependency_track.is_some(),
            hub_counts: self.config.hub.is_some(),
        }
    }

    pub fn api<K>(&self, namespace: &str) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// Logs and counts the failure of work that will be tried again.
    pub fn note_error(&self, work: &str, error: &Error) {
        let cause = match error {
            Error::Kubernetes(kube::Error::Api(status)) => status.message.clone(),
            _ => crate::text::with_causes(error),
        };
        if matches!(error, Error::Kubernetes(_)) {
            self.metrics.api_errors.inc();
        }
        tracing::warn!(work, cause, "failed, and will be tried again");
    }
}
