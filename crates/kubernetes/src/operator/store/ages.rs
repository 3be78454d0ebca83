//! Dates findings. A workload keeps a finding's age when it moves to a new image.

use std::collections::HashSet;

use jiff::Timestamp;
use layerprint_scanner::advisory::{Counterparts, Finding};

use super::{Store, packages};
use crate::api::{ContainerSBOM, Contents, Report, Usage, Workload};
use crate::operator::index::Sighting;
use crate::operator::{Error, Key};

/// Only the new image's memory is reserved, so a predecessor may have at most twice its packages,
/// and this many more.
const MAX_FURTHER_PACKAGES: usize = 1000;

/// The package's id and the finding's id, for each finding that came from a predecessor.
pub type Inherited = HashSet<(String, String)>;

impl Store<'_> {
    /// Whether a workload has joined the image that may have had its findings for longer.
    pub(super) fn has_newcomer(&self, old: &ContainerSBOM, new: &ContainerSBOM) -> bool {
        let known = old.usage().into_iter().flat_map(|it| &it.workloads);
        let known: HashSet<_> = known.map(|it| (&it.kind, &it.name)).collect();
        old.has_results()
            && !self.predecessors(new, |it| !known.contains(&(&it.kind, &it.name))).is_empty()
    }

    /// Gives each finding the earliest date that a predecessor has for it, or else the present.
    pub(super) async fn date_findings(
        &self,
        report: &ContainerSBOM,
        Contents { sbom, assessment }: &mut Contents,
        has_newcomer: bool,
    ) -> Result<Inherited, Error> {
        let (findings, mut inherited) = (&mut assessment.findings, Inherited::new());
        if !findings.iter().any(|it| has_newcomer || it.first_seen.is_none()) {
            return Ok(inherited);
        }
        let (api, mut known) =
            (self.context.api::<ContainerSBOM>(&self.key.namespace), Counterparts::default());
        for (_, name) in self.predecessors(report, |_| true) {
            let earlier = api.get_opt(&name).await?;
            let fits =
                |it: &ContainerSBOM| packages(it) <= 2 * sbom.packages.len() + MAX_FURTHER_PACKAGES;
            if let Some(earlier) = earlier.filter(fits)
                && let Some(contents) = self.contents(earlier).await?
            {
                known.add(&contents.sbom, Some(&contents.assessment));
            }
        }
        known.for_each(sbom, findings, |finding, earlier| {
            if finding.first_seen.is_none() && earlier.is_certain {
                inherited.insert((finding.package_id.clone(), finding.id.clone()));
            }
            finding.first_seen = finding.first_seen.into_iter().chain(earlier.first_seen).min();
        });
        let now = Timestamp::from_second(Timestamp::now().as_second()).ok();
        for finding in findings {
            finding.first_seen = finding.first_seen.or(now);
        }
        Ok(inherited)
    }

    fn predecessors(
        &self,
        report: &ContainerSBOM,
        is_meant: impl Fn(&Workload) -> bool,
    ) -> Vec<(Key, String)> {
        let none = Usage::default();
        let usage = report.usage().unwrap_or(&none);
        let workloads =
            usage.workloads.iter().filter(|it| is_meant(it)).map(|it| Sighting::of(it, usage));
        let workloads: Vec<_> = workloads.collect();
        if workloads.is_empty() {
            return Vec::new();
        }
        self.context.index().predecessors(self.key, &report.image().image, workloads, |_, _| true)
    }
}

/// Dates the findings that a release without dates stored, by when they can first have been there.
pub fn estimate_missing(findings: &mut [Finding], report_created: Option<Timestamp>) {
    for finding in findings {
        finding.first_seen = finding.first_seen.or(report_created.max(finding.published));
    }
}
