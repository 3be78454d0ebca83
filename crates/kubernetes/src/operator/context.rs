//! What the operator's tasks share.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, Resource};
use layerprint_protocol::Endpoint;
use layerprint_scanner::declared::limits::PACKAGE_MEMORY;
use layerprint_scanner::layer::{Budget, MemoryPool};
use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use super::index::{Entry, Index, Indexed, PlanSettings};
use super::key::Key;
use super::metrics::Metrics;
use super::queue::Queue;
use super::state::{Crashes, Downloads, Exceptions, HubAnswers, MirrorSets, Models, Results};
use super::{Config, Error};
use crate::api::{OperatorLeases, checksum};

/// The API server gives up on a request after a minute.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
/// An inventory with this many packages may overflow into chunks.
const MIN_LARGE_INVENTORY_PACKAGES: usize = 1000;
/// The memory reserved for reports is the scans' pool divided by this, and is extra to that pool.
const RESERVE_DIVISOR: usize = 4;

/// The configuration, clients, queues and state that all of the operator's tasks share.
pub struct Context {
    pub config: Config,
    pub client: Client,
    /// This client has no timeout, because a watch may be silent for a long time.
    pub watch_client: Client,
    pub leases: OperatorLeases,
    /// This is set once the replica listens for node agents.
    pub agent_endpoint: OnceLock<Endpoint>,
    pub queues: Queues,
    pub metrics: Metrics,
    pub models: Models,
    pub results: Results,
    pub mirror_sets: MirrorSets,
    pub hub_answers: HubAnswers,
    pub crashes: Crashes,
    pub exceptions: Exceptions,
    pub downloads: Downloads,
    /// This is true if the last attempt read all of the KEV and EPSS data that is configured.
    pub has_catalogues: AtomicBool,
    pub stopping: CancellationToken,
    large_inventory: tokio::sync::Mutex<()>,
    index: Mutex<Index>,
}

/// The right to hold a large inventory in memory.
pub struct MemoryGrant<'a> {
    _turn: tokio::sync::MutexGuard<'a, ()>,
    _memory: Budget,
}

pub struct Queues {
    pub reports: Queue,
    pub namespaces: Queue,
    /// These images are already scanned, and need only the registry's permission.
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
            namespaces: Queue::new("namespaces", 2, soon),
            checks: Queue::new("checks", 8, soon),
            scans: Queue::new("scans", scan_workers, soon).with_spare_worker(),
            advisories: Queue::new("advisories", 2, soon),
            uploads: Queue::new("uploads", 1, late),
            hub: Queue::new("hub", 1, late),
        }
    }

    pub fn all(&self) -> [&Queue; 7] {
        let Self { reports, namespaces, checks, scans, advisories, uploads, hub } = self;
        [reports, namespaces, checks, scans, advisories, uploads, hub]
    }
}

impl Context {
    pub async fn connect(config: Config) -> Result<Self, Error> {
        let cluster = kube::Config::infer().await?;
        let mut impatient = cluster.clone();
        (impatient.read_timeout, impatient.reset_reader_on_write) = (Some(REQUEST_TIMEOUT), true);
        // Operators with different targets are different groups, whatever their name.
        let targets =
            format!("{} {}{}", config.lease_name, config.scope, config.excluded.join(","));
        let leases = OperatorLeases {
            namespace: cluster.default_namespace.clone(),
            name: config.lease_name.clone(),
            group: checksum(targets.as_bytes()),
        };
        Ok(Self {
            exceptions: Exceptions::new(&leases.namespace),
            leases,
            agent_endpoint: OnceLock::new(),
            downloads: Downloads::default(),
            has_catalogues: AtomicBool::new(false),
            crashes: Crashes::new(config.crash_folder.clone()),
            client: impatient.try_into()?,
            watch_client: cluster.try_into()?,
            queues: Queues::new(config.workers),
            metrics: Metrics::new(),
            models: Models::new(),
            results: Results::default(),
            mirror_sets: MirrorSets::new(&config),
            hub_answers: HubAnswers::default(),
            large_inventory: tokio::sync::Mutex::default(),
            stopping: CancellationToken::new(),
            index: Mutex::new(
                Index::new(&config.scope, &config.excluded, &config.workload_labels)
                    .with_agents(config.agents.is_some()),
            ),
            config,
        })
    }

    /// Locks the index for reading. Changes go through [`change`](Self::change).
    pub fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock()
    }

    /// Changes the index, and queues the images that the change affects.
    pub fn change<T>(&self, change: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index();
        let (result, changed) = (change(&mut index), index.take_changed());
        drop(index);
        for key in changed {
            if key.is_namespace() { &self.queues.namespaces } else { &self.queues.reports }
                .push(key);
        }
        result
    }

    /// Tells the index of a write, since the watch may lag.
    pub fn stored<R: Indexed>(&self, report: &R) {
        self.metrics.wrote::<R>();
        self.change(|index| index.apply_report(report, Timestamp::now()));
    }

    pub fn change_entry(&self, key: &Key, change: impl FnOnce(&mut Entry)) {
        self.change(|index| index.update(key, change));
    }

    /// Has the reports of one namespace, or of all, compared with the advisories again.
    pub fn recheck_findings(&self, namespace: Option<&str>) {
        self.change(|index| index.update_all(namespace, |_, entry| entry.recheck_findings()));
    }

    pub fn settings(&self) -> PlanSettings {
        PlanSettings {
            model: self.models.required_id(),
            estimators: self.config.estimators.as_ref().map(|it| it.id().to_owned()),
            operator: self.leases.clone(),
            retention: self.config.retention,
            usage_interval: self.config.usage_interval,
            storage_budget: self.config.storage_budget,
            advisories: self.config.feed.is_some(),
            uploads: self.config.dependency_track.is_some(),
            hub_counts: self.config.hub.is_some(),
        }
    }

    /// Reserves memory for a large inventory. Those are handled one at a time, in a reserve that no
    /// scan can take, and beyond that in the memory that scans leave free. This never waits for a
    /// scan, because a slow one would hold up every write.
    pub async fn reserve_memory(&self, packages: usize) -> Result<Option<MemoryGrant<'_>>, Error> {
        if packages < MIN_LARGE_INVENTORY_PACKAGES {
            return Ok(None);
        }
        let (turn, pool) = (self.large_inventory.lock().await, self.config.memory.as_ref());
        let impatient = CancellationToken::new();
        impatient.cancel();
        let memory = Budget::new(pool, &impatient);
        // Both the old inventory and the new one are in memory.
        let needed = 2 * packages * PACKAGE_MEMORY;
        let pooled = pool.map_or(0, MemoryPool::bytes);
        let bytes = needed.saturating_sub(pooled / RESERVE_DIVISOR).min(pooled);
        memory.charge(bytes).map_err(|_| Error::NoMemory)?;
        Ok(Some(MemoryGrant { _turn: turn, _memory: memory }))
    }

    pub fn api<K>(&self, namespace: &str) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// Returns whether the namespace is deleted or terminating, and false if it cannot be read.
    pub async fn is_namespace_deleted(&self, name: &str) -> bool {
        let found = Api::<Namespace>::all(self.client.clone()).get_metadata_opt(name).await;
        found.is_ok_and(|found| found.is_none_or(|it| it.metadata.deletion_timestamp.is_some()))
    }

    /// Returns whether work failed only because something in `namespace` was changed or deleted.
    pub async fn has_lost_race(&self, namespace: &str, error: &Error) -> bool {
        // A namespace takes its Roles with it, so work there may also be forbidden.
        error.is_namespace_terminating()
            || error.is_changed_or_deleted()
            || (error.refusal().is_some() && self.is_namespace_deleted(namespace).await)
    }

    /// Logs and counts the failure of work that will be tried again.
    pub fn note_error(&self, work: &str, error: &Error) {
        let cause = match error {
            Error::Kubernetes(kube::Error::Api(status)) => status.message.clone(),
            _ => layerprint_scanner::text::with_causes(error),
        };
        if matches!(error, Error::Kubernetes(_)) {
            self.metrics.api_errors.inc();
        }
        tracing::warn!(work, cause, "failed, and will be tried again");
    }
}
