//! Feeds the index from the API server's watches.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, StreamExt};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Namespace;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;

use super::index::Source;
use super::pod::Pod;
use super::{Context, Scope};
use crate::api::PopularityReport;
use kinds::{Node, SbomHead};
use mirrors::MirrorSet;

mod kinds;
mod mirrors;

/// How often to look again for a kind that the cluster lacks or withholds.
const RECHECK_OPTIONAL: Duration = Duration::from_mins(10);

/// Tells whether a list held an object, by its namespace and name.
pub type Exists<'a> = &'a dyn Fn(&str, &str) -> bool;

pub trait Watched:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static
{
    /// A page is in memory whole, so large objects come in small pages.
    const PAGE_SIZE: u32 = 200;
    /// What the operator lacks if it may not list the kind. `None` if it cannot do without.
    const IF_ABSENT: Option<&'static str> = None;

    fn apply(self, context: &Context);
    fn delete(self, context: &Context);
    /// Forgets the objects whose deletion was missed while the watch was down.
    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>);
}

/// Marks every watch as listing before it returns.
pub fn start(context: &Arc<Context>, tasks: &mut JoinSet<()>) {
    let nodes = Watch::<Node>::cluster_wide(context);
    let node_source = nodes.source.clone();
    tasks.spawn(nodes.run(watcher::Config::default()));
    tasks.spawn(Watch::<MirrorSet>::cluster_wide(context).run(watcher::Config::default()));

    let namespaces = match &context.config.scope {
        Scope::Listed(names) => names.iter().map(|name| Some(name.as_str())).collect(),
        Scope::Cluster => vec![None],
        Scope::Selected(selector) => {
            context.change(super::index::Index::require_selection);
            let selection = watcher::Config::default().labels(selector);
            tasks.spawn(Watch::<Namespace>::cluster_wide(context).run(selection));
            vec![None]
        }
    };
    for namespace in namespaces {
        tasks.spawn(Watch::<SbomHead>::within(context, namespace).run(watcher::Config::default()));
        tasks.spawn(
            Watch::<PopularityReport>::within(context, namespace).run(watcher::Config::default()),
        );
        // Pods that came before their nodes would each have to be filed twice.
        let pods = Watch::<Pod>::within(context, namespace).run(watcher::Config::default());
        tasks.spawn(listed(Arc::clone(context), node_source.clone()).then(|()| pods));
    }
}

async fn listed(context: Arc<Context>, source: Source) {
    while context.index().is_listing(&source) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

struct Watch<K> {
    context: Arc<Context>,
    api: Api<K>,
    source: Source,
}

impl<K: Watched> Watch<K> {
    fn cluster_wide(context: &Arc<Context>) -> Self {
        Self::new(context, Api::all(context.watch_client.clone()), None)
    }

    fn within(context: &Arc<Context>, namespace: Option<&str>) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        let Some(name) = namespace else { return Self::cluster_wide(context) };
        Self::new(context, Api::namespaced(context.watch_client.clone(), name), namespace)
    }

    fn new(context: &Arc<Context>, api: Api<K>, namespace: Option<&str>) -> Self {
        let source = (K::plural(&()).into_owned(), namespace.map(str::to_owned));
        context.change(|index| index.begin_listing(source.clone()));
        Self { context: Arc::clone(context), api, source }
    }

    async fn run(self, config: watcher::Config) {
        let Self { context, api, source } = self;
        let mut events = watcher(api, config.page_size(K::PAGE_SIZE)).default_backoff().boxed();
        let (mut listed, mut is_absent) = (HashSet::new(), false);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(object)) => object.apply(&context),
                Ok(Event::Delete(object)) => object.delete(&context),
                Ok(Event::Init) => {
                    listed.clear();
                    context.change(|index| index.begin_listing(source.clone()));
                }
                Ok(Event::InitApply(object)) => {
                    listed
                        .insert(path(&object.namespace().unwrap_or_default(), &object.name_any()));
                    object.apply(&context);
                }
                Ok(Event::InitDone) => {
                    let listed = std::mem::take(&mut listed);
                    let exists =
                        |namespace: &str, name: &str| listed.contains(&path(namespace, name));
                    K::retain(&context, source.1.as_deref(), &exists);
                    context.change(|index| index.end_listing(&source));
                }
                Err(error) => match (cause(error), K::IF_ABSENT) {
                    (None, _) => {}
                    (Some(kube::Error::Api(status)), Some(loss))
                        if matches!(status.code, 403 | 404) =>
                    {
                        if !std::mem::replace(&mut is_absent, true) {
                            tracing::info!(
                                kind = source.0,
                                code = status.code,
                                "cannot be listed, so {loss}"
                            );
                        }
                        context.change(|index| index.end_listing(&source));
                        tokio::time::sleep(RECHECK_OPTIONAL).await;
                    }
                    (Some(error), _) => {
                        context.note_error(&format!("watch of {}", source.0), &error.into());
                    }
                },
            }
        }
    }
}

fn path(namespace: &str, name: &str) -> Box<str> {
    format!("{namespace}/{name}").into()
}

/// `None` for the routine end of a watch, after which it lists again.
fn cause(error: watcher::Error) -> Option<kube::Error> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => Some(error),
        WatchError(status) if status.code != 410 => Some(kube::Error::Api(status)),
        _ => None,
    }
}
