//! Watches Pods, and keeps a ContainerSBOM and a PopularityReport for each image that they run.
//!
//! Watches feed the [`index`], which is plain memory. Whatever changes there queues the key of an
//! image in a namespace, and [`reconcile`] carries out the index's plan for it. That is the only
//! place where inventories and findings are written, and it waits on nothing but the API server.
//! Slow work has queues of its own, and reports back to the index:
//!
//! ```text
//! watch, agents ──▶ index ──▶ reconcile ──▶ store
//!                     ▲           │
//!                     └───────────┴──▶ scans, advisories, uploads, hub, namespaces
//! ```

mod advisories;
mod agents;
mod assess;
mod config;
mod context;
mod cronjob;
mod error;
mod events;
mod failure;
mod hub;
mod index;
mod key;
mod members;
mod metadata;
mod metrics;
mod models;
mod namespaces;
mod notifications;
mod observations;
mod outcome;
mod pod;
mod queue;
mod reconcile;
mod replicas;
mod scans;
mod server;
mod sightings;
mod state;
mod store;
mod uploads;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::task::JoinSet;

pub use agents::AgentSettings;
pub use config::{Config, SecretName, WatchScope};
use context::{Context, Queues};
pub use error::Error;
// The benchmark needs these, because it feeds the index directly.
pub use index::{Index, PlanSettings};
use key::Key;
pub use members::Members;
pub use notifications::Webhook;
pub use pod::Pod;
use queue::{Queue, WorkResult};
use replicas::Membership;

const NAME: &str = "layerprint";
const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// This is far less than a Pod's grace period. A Lease that is left behind expires by itself.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// Runs until `shutdown` completes, or a task panics.
pub async fn run(config: Config, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let listener = server::listen(config.listen).await?;
    let context = Arc::new(Context::connect(config).await?);
    context.exceptions.read_documents(&context.config.vex)?;
    tracing::info!(release = RELEASE, scope = %context.config.scope, "starting");

    let mut tasks = JoinSet::new();
    // Each of these holds back all work until its first round is done.
    watch::start(&context, &mut tasks);
    tasks.spawn(models::follow(&context));
    tasks.spawn(agents::listen(&context).await?);
    let membership = Arc::new(Membership::new(&context));
    tasks.spawn(Arc::clone(&membership).keep());

    tasks.spawn(server::serve(listener, Arc::clone(&context)));
    tasks.spawn(advisories::follow(Arc::clone(&context)));
    tasks.spawn(advisories::follow_catalogues(Arc::clone(&context)));
    tasks.spawn(notifications::follow(Arc::clone(&context)));
    let mut workers = Workers { context: &context, tasks: &mut tasks };
    workers.start(|queues| &queues.reports, reconcile::reconcile);
    workers.start(|queues| &queues.namespaces, namespaces::reconcile);
    workers.start(|queues| &queues.checks, scans::check);
    workers.start(|queues| &queues.scans, scans::scan);
    workers.start(|queues| &queues.advisories, advisories::compare);
    workers.start(|queues| &queues.uploads, uploads::upload);
    workers.start(|queues| &queues.hub, hub::ask);

    let panicked = async {
        while tasks.join_next().await.transpose()?.is_some() {}
        Ok(())
    };
    let result =
        tokio::select! { result = panicked => result, result = shutdown.map(Ok) => result };
    tracing::info!("stopping");
    context.stopping.cancel();
    // Scans must be dropped, or they would count as having killed the operator.
    let clean_up = async {
        tasks.abort_all();
        tokio::join!(tasks.shutdown(), membership.leave())
    };
    tokio::time::timeout(SHUTDOWN_TIMEOUT, clean_up).await.ok();
    result
}

/// Spawns the worker tasks of each queue.
struct Workers<'a> {
    context: &'a Arc<Context>,
    tasks: &'a mut JoinSet<()>,
}

impl Workers<'_> {
    fn start<F>(&mut self, queue: fn(&Queues) -> &Queue, work: fn(Arc<Context>, Key) -> F)
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        for _ in 0..queue(&self.context.queues).capacity() {
            let context = Arc::clone(self.context);
            self.tasks.spawn(async move {
                let queue = queue(&context.queues);
                loop {
                    let key = queue.pop().await;
                    let ending = match work(Arc::clone(&context), key.clone()).await {
                        Ok(()) => WorkResult::Done,
                        Err(Error::Yielded) => WorkResult::Yielded,
                        Err(error) => {
                            if !context.has_lost_race(&key.namespace, &error).await {
                                context.note_error(&format!("{} of {key}", queue.name), &error);
                            }
                            WorkResult::Failed
                        }
                    };
                    queue.finish(key, ending);
                }
            });
        }
    }
}
