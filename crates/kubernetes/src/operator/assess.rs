//! Matches an inventory against the advisories at hand, without waiting for a download.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use layerprint_scanner::advisory::triage::Triage;
use layerprint_scanner::advisory::{Assessment, Finding, Marker, State, Summary};
use layerprint_scanner::inventory::{Package, Sbom};

use super::key::repository;
use super::{Context, Key};
use crate::api::{Contents, as_stored};

/// Feeds change hourly, and a new date alone is not worth rewriting every report that often.
const FEED_DATE_LAG: Duration = Duration::from_hours(24);

/// `stored` is the report's present assessment, which stands in for whatever cannot be fetched.
pub fn assess(
    context: &Context,
    key: &Key,
    sbom: &Sbom,
    stored: Option<&Assessment>,
) -> Assessment {
    let Some(feed) = &context.config.feed else {
        let summary = Summary::unknown("the operator has no advisory feed");
        return Assessment { summary, findings: Vec::new() };
    };
    let (start, exploitation) = (Instant::now(), context.config.catalogues.current());
    let statements = context.exceptions.statements(&key.namespace, &context.leases.namespace);
    let triage =
        Triage { exploitation: &exploitation, statements: &statements, now: Timestamp::now() };
    let as_the_node_knows_it = format!("{}@{}", repository(&sbom.image.name), key.digest);
    let fallback = stored.filter(|_| !context.has_catalogues.load(Relaxed));
    let marker = Remembering::new(triage.marker(sbom, &[as_the_node_knows_it]), fallback);

    let mut assessment = feed.assess_with(sbom, &marker);
    // A replica may start with an empty cache while the feed is down.
    if let Some(stored) = stored.filter(|stored| stored.summary.state != State::Unknown)
        && assessment.summary.feed_updated.is_none()
        && is_about(stored, sbom)
    {
        let summary = stored.summary.clone().into_stale(assessment.summary.message);
        assessment = Assessment { summary, findings: stored.findings.clone() };
        assessment.mark(sbom, &marker);
    }
    context.metrics.observe("advisories", start.elapsed());
    assessment
}

/// What should replace the stored assessment, if anything.
pub fn reassess(context: &Context, key: &Key, stored: &Contents) -> Option<Assessment> {
    let old = &stored.assessment;
    let new = assess(context, key, &stored.sbom, Some(old));
    let is_recent = match (old.summary.feed_updated, new.summary.feed_updated) {
        (Some(old), Some(new)) => new.duration_since(old).unsigned_abs() < FEED_DATE_LAG,
        (old, new) => old == new,
    };
    // A report cuts long texts, so they are compared as it would store them.
    let redated = Summary { feed_updated: old.summary.feed_updated, ..new.summary.clone() };
    let is_same = redated == old.summary || as_stored(redated) == old.summary;
    (!is_recent || !is_same || new.findings != old.findings).then_some(new)
}

fn is_about(assessment: &Assessment, sbom: &Sbom) -> bool {
    let ids: HashSet<_> = sbom.packages.iter().map(|package| &package.id).collect();
    assessment.findings.iter().all(|finding| ids.contains(&finding.package_id))
}

/// Keeps the stored marks of KEV and EPSS where a catalogue is missing, so that no alert ends for
/// an outage or a restart.
struct Remembering<'a, M> {
    triage: M,
    stored: HashMap<&'a str, &'a Finding>,
    knew_exploited: bool,
}

impl<'a, M> Remembering<'a, M> {
    fn new(triage: M, stored: Option<&'a Assessment>) -> Self {
        let findings = stored.into_iter().flat_map(|stored| &stored.findings);
        Self {
            triage,
            stored: findings.map(|finding| (finding.id.as_str(), finding)).collect(),
            knew_exploited: stored.is_some_and(|stored| stored.summary.exploited.is_some()),
        }
    }
}

impl<M: Marker> Marker for Remembering<'_, M> {
    fn mark(&self, package: &Package, finding: &mut Finding) {
        self.triage.mark(package, finding);
        if let Some(stored) = self.stored.get(finding.id.as_str()) {
            finding.exploited = finding.exploited.or(stored.exploited);
            finding.epss = finding.epss.or(stored.epss);
        }
    }

    fn knows_exploited(&self) -> bool {
        self.triage.knows_exploited() || self.knew_exploited
    }
}
