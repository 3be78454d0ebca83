//! What the index remembers of a stored report: enough to decide whether it needs work.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::Timestamp;
use kube::ResourceExt;

use crate::advisory::{Severity, State, Summary};
use crate::api::{
    ContainerSBOM, PackageSummary, PopularityReport, Report, Usage, condition, label,
};
use crate::popularity::hub::Repository;

/// What both kinds have.
#[derive(Debug, Clone)]
pub struct Facts {
    pub name: String,
    /// The resource version, by which a late watch event is told from a write's answer.
    pub revision: u64,
    pub health: Health,
    pub running: bool,
    pub last_seen: Option<Timestamp>,
    /// See [`fingerprint`].
    pub workloads: u64,
    /// The release that made the results, and the id of its model or estimators. `None` if
    /// there are none, or none that could stand.
    pub made_by: Option<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Pending,
    Ready,
    Incomplete,
    Failed,
}

#[derive(Debug, Clone)]
pub struct SbomFacts {
    pub common: Facts,
    pub totals: Option<Totals>,
    pub is_uploaded: bool,
}

#[derive(Debug, Clone)]
pub struct Totals {
    pub packages: PackageSummary,
    pub files: u32,
    pub unaccounted_files: u32,
    pub advisories: State,
    /// In the order of [`Severity::ALL`].
    pub findings: [Option<u32>; 5],
    pub possible_findings: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct PopularityFacts {
    pub common: Facts,
    pub pods: u32,
    pub estimated_pulls: Option<u64>,
    pub is_on_hub: bool,
    pub hub_asked: Option<Timestamp>,
}

/// Stands in for a list of workloads.
pub fn fingerprint(usage: &Usage) -> u64 {
    let names: Vec<_> = usage.workloads.iter().map(|each| (&each.kind, &each.name)).collect();
    BuildHasherDefault::<DefaultHasher>::new().hash_one((usage.workload_count, names))
}

impl Facts {
    fn of(report: &impl Report) -> Self {
        let (conditions, usage) =
            (report.conditions(), report.usage().cloned().unwrap_or_default());
        let ready = condition::find(conditions, condition::READY);
        let health = match ready.map(|ready| ready.status.as_str()) {
            Some("True") => Health::Ready,
            Some("False") if report.has_results() => Health::Incomplete,
            Some("False") => Health::Failed,
            _ => Health::Pending,
        };
        let made_by =
            report.made_by().filter(|_| !condition::is_true(conditions, condition::OUTDATED));
        Self {
            name: report.name_any(),
            revision: report.resource_version().and_then(|text| text.parse().ok()).unwrap_or(0),
            health,
            running: usage.running,
            last_seen: usage.last_seen.as_ref().map(|time| time.0),
            workloads: fingerprint(&usage),
            made_by: made_by.map(|(release, id)| (release.to_owned(), id.to_owned())),
        }
    }
}

impl From<&ContainerSBOM> for SbomFacts {
    fn from(report: &ContainerSBOM) -> Self {
        let status = report.status.as_ref();
        let totals = status.and_then(|status| {
            let (coverage, findings) =
                (status.coverage.as_ref()?, Summary::from(status.vulnerabilities.clone()?));
            Some(Totals {
                packages: PackageSummary { os: None, ..status.summary.clone()? },
                files: coverage.files,
                unaccounted_files: coverage.unaccounted_files,
                advisories: findings.state,
                findings: Severity::ALL.map(|severity| findings.count(severity)),
                possible_findings: findings.possible,
            })
        });
        let is_uploaded = report.annotations().get(label::UPLOADED) == report.checksum();
        Self { common: Facts::of(report), totals, is_uploaded }
    }
}

impl From<&PopularityReport> for PopularityFacts {
    fn from(report: &PopularityReport) -> Self {
        let status = report.status.as_ref();
        Self {
            common: Facts::of(report),
            pods: status.map_or(0, |status| status.pods),
            estimated_pulls: status
                .and_then(|status| Some(status.estimate.as_ref()?.pulls.estimate)),
            is_on_hub: Repository::of(&report.image().image).is_some(),
            hub_asked: status.and_then(|status| Some(status.hub.as_ref()?.asked.0)),
        }
    }
}

impl AsRef<Facts> for SbomFacts {
    fn as_ref(&self) -> &Facts {
        &self.common
    }
}

impl AsRef<Facts> for PopularityFacts {
    fn as_ref(&self) -> &Facts {
        &self.common
    }
}
