//! Lists the reports, and finds out whether a running operator keeps them up to date.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use kube::Api;
use kube::api::{ListParams, ObjectMeta};

use super::{Cluster, Error, Gap, Origin, SearchCoverage, Selection, When};
use crate::api::{self, ContainerSBOM, Usage, Watch, WatchState};

/// The API server encodes each answer on one core. A few at once is well within its fair share.
pub(super) const MAX_CONCURRENT_REQUESTS: usize = 8;

const NOT_WATCHED: &str = "no operator watches a namespace of this name";

/// The metadata of the selected namespaces' reports, and the state of their watches.
#[derive(Default)]
pub(super) struct Catalog {
    pub reports: Vec<ObjectMeta>,
    watches: BTreeMap<String, Watch>,
    /// This says why a namespace's watches could not be read. An empty key means all namespaces.
    unverified: BTreeMap<String, &'static str>,
    limited_to: Option<Vec<String>>,
}

impl Catalog {
    pub async fn read(cluster: &Cluster, selection: &Selection) -> Result<Self, Error> {
        let is_guess = selection.namespaces.is_empty();
        let namespaces: BTreeSet<_> = if is_guess {
            match Self::read_one(cluster, None).await {
                Err(Error::Forbidden(_)) => cluster.known_namespaces().await?,
                result => return result,
            }
        } else {
            selection.namespaces.iter().cloned().collect()
        };
        let one = async |name: &String| (name.clone(), Self::read_one(cluster, Some(name)).await);
        let mut results = stream::iter(&namespaces).map(one).buffered(MAX_CONCURRENT_REQUESTS);
        let (mut all, mut readable) = (Self::default(), Vec::new());
        while let Some((namespace, result)) = results.next().await {
            if !(is_guess && matches!(result, Err(Error::Forbidden(_)))) {
                let Self { reports, watches, unverified, .. } = result?;
                all.reports.extend(reports);
                all.watches.extend(watches);
                all.unverified.extend(unverified);
                readable.push(namespace);
            }
        }
        if is_guess && readable.is_empty() {
            return Err(Error::NoNamespace);
        }
        Ok(Self { limited_to: is_guess.then_some(readable), ..all })
    }

    async fn read_one(cluster: &Cluster, namespace: Option<&str>) -> Result<Self, Error> {
        let api: Api<ContainerSBOM> = api::within(&cluster.client, namespace);
        let cached = ListParams::default().match_any();
        let (reports, watches) =
            tokio::join!(api.list_metadata(&cached), api::read_watches(&cluster.client, namespace));
        let reports = reports?.items.into_iter().map(|report| report.metadata).collect();
        let cause = match watches.map_err(Error::from) {
            Ok(watches) => return Ok(Self { reports, watches, ..Self::default() }),
            Err(Error::Forbidden(_)) => {
                "you may not list namespacewatches, which tell whether an operator is at work"
            }
            Err(Error::NotInstalled) => {
                "the cluster has no namespacewatches, which tell whether an operator is at work; \
                 upgrade the operator"
            }
            Err(error) => return Err(error),
        };
        let unverified = [(namespace.unwrap_or_default().to_owned(), cause)].into();
        Ok(Self { reports, unverified, ..Self::default() })
    }

    /// Returns the recorded labels of each watched namespace.
    pub fn labels(&self) -> BTreeMap<String, BTreeMap<String, String>> {
        self.watches.iter().map(|(name, watch)| (name.clone(), watch.labels.clone())).collect()
    }

    /// Finds where the reports do not show what runs. `running` lists the reports on images in use.
    pub fn coverage(self, selection: &Selection, running: &[&Origin]) -> SearchCoverage {
        let in_use = running.iter().map(|origin| origin.namespace.clone());
        let reported =
            running.iter().map(|it| (it.namespace.as_str(), it.digest.as_str())).collect();
        let is_named = !selection.namespaces.is_empty();
        let mut coverage =
            SearchCoverage { limited_to: self.limited_to, ..SearchCoverage::default() };
        let gap = |namespace: &str, reason: &str| {
            Gap::new(
                Origin { namespace: namespace.to_owned(), ..Origin::default() },
                reason.to_owned(),
            )
        };
        coverage
            .gaps
            .extend(self.unverified.iter().map(|(namespace, cause)| gap(namespace, cause)));
        let is_unverified = |it: &str| ["", it].iter().any(|&it| self.unverified.contains_key(it));
        let expected: BTreeSet<_> = selection.namespaces.iter().cloned().chain(in_use).collect();
        let unwatched = expected.iter().filter(|&it| !self.watches.contains_key(it));
        coverage
            .gaps
            .extend(unwatched.filter(|it| !is_unverified(it)).map(|it| gap(it, NOT_WATCHED)));

        for (namespace, watch) in &self.watches {
            // Whoever asks about the whole cluster means the part that is meant to be watched.
            if watch.state == WatchState::Left && !is_named && !expected.contains(namespace) {
                continue;
            }
            coverage.namespaces += 1;
            coverage.gaps.extend(watch.state.doubt().map(|doubt| gap(namespace, doubt)));
            coverage.gaps.extend(unreported(namespace, watch, selection, &reported));
            if let When::During(period) = selection.when
                && period.start < watch.recorded_since
            {
                let reason = format!("its records start at {:.0}", watch.recorded_since);
                coverage.gaps.push(gap(namespace, &reason));
            }
        }
        if coverage.namespaces == 0 && coverage.gaps.is_empty() {
            coverage.gaps.push(gap("", "no operator watches any namespace that was searched"));
        }
        coverage
    }
}

/// Returns a gap for each image that is in use and has no report. Those in `reported` are left out,
/// because the watch may lag behind them.
fn unreported(
    namespace: &str,
    watch: &Watch,
    selection: &Selection,
    reported: &BTreeSet<(&str, &str)>,
) -> Vec<Gap> {
    let in_namespace = Origin { namespace: namespace.to_owned(), ..Origin::default() };
    let selected = watch.unreported.iter().filter(|image| {
        let usage = Usage { running: true, workloads: image.workloads.clone(), ..Usage::default() };
        image.digest.as_deref().is_none_or(|digest| !reported.contains(&(namespace, digest)))
            && selection.narrow(&usage.with_labels(&watch.labels)).is_some()
    });
    let mut gaps: Vec<_> = selected
        .map(|image| {
            Gap::new(
                Origin {
                    image: image.image.clone(),
                    digest: image.digest.clone().unwrap_or_default(),
                    ..in_namespace.clone()
                },
                format!("it is in use and has no report: {}", image.cause),
            )
        })
        .collect();
    if let others @ 1.. = (watch.unreported_count as usize).saturating_sub(watch.unreported.len()) {
        let reason = format!("{others} more images are in use and have no report");
        gaps.push(Gap::new(in_namespace, reason));
    }
    gaps
}
