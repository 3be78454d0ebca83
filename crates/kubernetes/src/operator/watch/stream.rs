//! One watch: its lists, its events, and what it means when it is refused.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::api::within;
use crate::operator::Context;
use crate::operator::index::ListingId;

/// A missing or forbidden kind or namespace is tried again at this interval.
pub const RECHECK_ABSENT: Duration = Duration::from_mins(1);

/// The retry comes soon, because a Role often arrives a moment after its Deployment.
const RETRY_REFUSED: Duration = Duration::from_secs(5);

/// Tells whether a list held an object, by its namespace and name.
pub type Exists<'a> = &'a dyn Fn(&str, &str) -> bool;

/// A kind of object that the operator watches, with what its events do.
pub trait Watched:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static
{
    /// A whole page is held in memory, so large objects come in small pages.
    const PAGE_SIZE: u32 = 200;
    /// This says what is lost if the kind cannot be listed. `None` means that the kind is required.
    const IF_ABSENT: Option<&'static str> = None;

    fn apply(self, context: &Context);

    fn delete(self, context: &Context) {
        let (namespace, gone) = (self.namespace(), self.name_any());
        Self::retain(context, namespace.as_deref(), &|_, name| name != gone);
    }

    /// Forgets the objects in one namespace, or in all, that no longer exist.
    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>);
}

/// Watches one kind, in one namespace or in all.
pub struct Watcher<K: Watched> {
    context: Arc<Context>,
    api: Api<K>,
    namespace: Option<String>,
    config: watcher::Config,
    if_absent: Option<&'static str>,
    pub listing: ListingId,
}

impl<K: Watched> Watcher<K> {
    pub fn cluster_wide(context: &Arc<Context>) -> Self {
        Self::new(context, Api::all(context.watch_client.clone()), None, None)
    }

    pub fn within(context: &Arc<Context>, namespace: Option<&str>) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        Self::new(context, within(&context.watch_client, namespace), namespace, namespace)
    }

    /// Watches the operator's own namespace, for objects that affect every other namespace.
    pub fn in_operator_namespace(context: &Arc<Context>) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        let home = Some(context.leases.namespace.as_str());
        Self::new(context, within(&context.watch_client, home), home, None)
    }

    /// Adds a label selector, and makes the watch one that the operator cannot work without.
    pub fn selecting(mut self, labels: &str) -> Self {
        (self.config.label_selector, self.if_absent) = (Some(labels.to_owned()), None);
        self
    }

    /// Until the watch has listed, work waits in the namespace `holds_back`, or in all if `None`.
    fn new(
        context: &Arc<Context>,
        api: Api<K>,
        namespace: Option<&str>,
        holds_back: Option<&str>,
    ) -> Self {
        let listing = (K::plural(&()).into_owned(), holds_back.map(str::to_owned));
        context.change(|index| index.begin_listing(listing.clone()));
        let config = watcher::Config::default().page_size(K::PAGE_SIZE);
        let (context, namespace) = (Arc::clone(context), namespace.map(str::to_owned));
        Self { context, api, namespace, config, if_absent: K::IF_ABSENT, listing }
    }

    pub async fn run(self) {
        let Self { context, listing, .. } = &self;
        let mut events = watcher(self.api.clone(), self.config.clone()).default_backoff().boxed();
        let mut listed = HashSet::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(object)) => object.apply(context),
                Ok(Event::Delete(object)) => object.delete(context),
                Ok(Event::Init) => {
                    listed.clear();
                    context.change(|index| index.begin_listing(listing.clone()));
                }
                Ok(Event::InitApply(object)) => {
                    let namespace = object.namespace().unwrap_or_default();
                    listed.insert(path(&namespace, &object.name_any()));
                    object.apply(context);
                }
                Ok(Event::InitDone) => {
                    let listed = std::mem::take(&mut listed);
                    self.retain(&|namespace, name| listed.contains(&path(namespace, name)));
                    context.change(|index| index.end_listing(listing));
                }
                Err(error) => {
                    if let Some(error) = cause(error)
                        && self.is_refusal(error).await
                    {
                        // What was forgotten or missed meanwhile comes back only with a new list.
                        let again = watcher(self.api.clone(), self.config.clone());
                        events = again.default_backoff().boxed();
                    }
                }
            }
        }
    }

    /// Notes the error. If it is a refusal, this returns when it is time to ask again.
    async fn is_refusal(&self, error: kube::Error) -> bool {
        let Self { context, listing, .. } = self;
        let code = if let kube::Error::Api(status) = &error { status.code } else { 0 };
        let is_refusal = matches!(code, 403 | 404);
        let is_deleted = is_refusal && self.is_namespace_deleted().await;
        let loss =
            if is_deleted { Some("its namespace is taken as empty") } else { self.if_absent };
        if let Some(loss) = loss.filter(|_| is_refusal) {
            if is_deleted {
                self.retain(&|_, _| false);
            }
            if context.change(|index| index.mark_absent(listing)) {
                let (kind, namespace) = (&listing.0, self.namespace.as_deref());
                tracing::info!(kind, namespace, code, "cannot be listed, so {loss}");
            }
            tokio::time::sleep(RECHECK_ABSENT).await;
            return true;
        }
        context.note_error(&format!("watch of {}", listing.0), &error.into());
        if is_refusal {
            context.change(|index| index.refuse_listing(listing.clone()));
            tokio::time::sleep(RETRY_REFUSED).await;
        }
        is_refusal
    }

    /// A namespace takes its Roles with it, so a watch there is forbidden, not empty.
    async fn is_namespace_deleted(&self) -> bool {
        let Some(name) = &self.namespace else { return false };
        self.context.is_namespace_deleted(name).await
    }

    fn retain(&self, exists: Exists<'_>) {
        K::retain(&self.context, self.namespace.as_deref(), exists);
    }
}

/// A watch that ends leaves nothing in the index, and holds back no work.
impl<K: Watched> Drop for Watcher<K> {
    fn drop(&mut self) {
        if !self.context.stopping.is_cancelled() && !std::thread::panicking() {
            self.retain(&|_, _| false);
            self.context.change(|index| index.end_listing(&self.listing));
        }
    }
}

fn path(namespace: &str, name: &str) -> Box<str> {
    format!("{namespace}/{name}").into()
}

/// Returns `None` for the routine end of a watch, after which it lists again.
fn cause(error: watcher::Error) -> Option<kube::Error> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => Some(error),
        WatchError(status) if status.code != 410 => Some(kube::Error::Api(status)),
        _ => None,
    }
}
