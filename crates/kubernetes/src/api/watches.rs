//! Finds out which namespaces a running operator watches, with the caller's own permissions.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};

use super::{Error, NamespaceWatch, UnreportedImage, label, within};

/// What the `NamespaceWatch` objects say about one namespace.
#[derive(Debug, Clone)]
pub struct Watch {
    pub state: WatchState,
    /// The reports' records of which workloads ran are complete from this time on.
    pub recorded_since: Timestamp,
    /// These are the recorded labels of the Namespace itself.
    pub labels: BTreeMap<String, String>,
    pub unreported: Vec<UnreportedImage>,
    pub unreported_count: u32,
}

/// Whether an operator watches a namespace. If several have, the state listed first here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WatchState {
    Live,
    /// The caller may not list the operator's Leases.
    Unverifiable,
    OperatorGone,
    /// The namespace left the operator's targets or was excluded, so its reports only age.
    Left,
}

impl WatchState {
    /// Returns why the namespace's reports may not show what runs there.
    pub fn doubt(self) -> Option<&'static str> {
        match self {
            Self::Live => None,
            Self::Unverifiable => {
                Some("you may not list the Leases that show if its operator runs")
            }
            Self::OperatorGone => Some("the operator that watched it is not running"),
            Self::Left => Some("it is no longer watched"),
        }
    }
}

/// Reads the state of one namespace or of all, keyed by name. A namespace that is missing from the
/// result is misspelt, excluded or was never watched.
pub async fn read_watches(
    client: &Client,
    namespace: Option<&str>,
) -> Result<BTreeMap<String, Watch>, Error> {
    let api: Api<NamespaceWatch> = within(client, namespace);
    let objects = api.list(&ListParams::default()).await?.items;
    let mut watches = BTreeMap::<String, Watch>::new();
    if objects.is_empty() {
        return Ok(watches);
    }
    let now = server_time(client).await?;
    let mut groups = BTreeMap::new();
    for home in objects.iter().map(|object| &object.spec.operator.namespace) {
        if !groups.contains_key(home) {
            groups.insert(home.clone(), groups_in(client, home, now).await?);
        }
    }
    for object in objects {
        let (namespace, spec) = (object.namespace().unwrap_or_default(), object.spec);
        let state = match &groups[&spec.operator.namespace] {
            _ if !spec.watched => WatchState::Left,
            Some(living) if living.contains(&spec.operator.group) => WatchState::Live,
            Some(_) => WatchState::OperatorGone,
            None => WatchState::Unverifiable,
        };
        if watches.get(&namespace).is_none_or(|other| state < other.state) {
            let kept_since = now.checked_sub(Duration::from_secs(spec.retention_seconds));
            let recorded_since = spec.since.0.max(kept_since.unwrap_or(Timestamp::MIN));
            let (unreported, unreported_count) = (spec.unreported, spec.unreported_count);
            watches.insert(
                namespace,
                Watch { state, recorded_since, labels: spec.labels, unreported, unreported_count },
            );
        }
    }
    Ok(watches)
}

/// Returns the groups in which at least one replica has renewed its Lease in time.
pub fn living_groups<'a>(
    leases: impl IntoIterator<Item = &'a Lease>,
    now: Timestamp,
) -> BTreeSet<String> {
    let group_if_alive = |lease: &Lease| {
        let spec = lease.spec.as_ref()?;
        // A Lease gets twice its duration, because its holder's clock is another machine's.
        let max_age = SignedDuration::from_secs(2 * i64::from(spec.lease_duration_seconds?));
        let is_alive = now.duration_since(spec.renew_time.as_ref()?.0) <= max_age;
        lease.labels().get(label::GROUP).filter(|_| is_alive).cloned()
    };
    leases.into_iter().filter_map(group_if_alive).collect()
}

/// Returns the living groups, or `None` if the caller may not list the namespace's Leases.
async fn groups_in(
    client: &Client,
    namespace: &str,
    now: Timestamp,
) -> kube::Result<Option<BTreeSet<String>>> {
    let leases = Api::<Lease>::namespaced(client.clone(), namespace);
    match leases.list(&ListParams::default().labels(label::GROUP)).await {
        Ok(leases) => Ok(Some(living_groups(&leases, now))),
        Err(kube::Error::Api(status)) if status.is_forbidden() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Reads the API server's clock. A laptop's may be minutes off, which would make a dead operator
/// look alive or a running one look dead.
async fn server_time(client: &Client) -> kube::Result<Timestamp> {
    let request = http::Request::get("/version").body(Vec::new().into());
    let response = client.send(request.map_err(kube::Error::HttpError)?).await?;
    let date = response.headers().get(http::header::DATE);
    let time = date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    Ok(time.unwrap_or_else(Timestamp::now))
}
