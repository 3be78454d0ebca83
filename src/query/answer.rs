//! What the reports say to a question, and where they cannot say.

use std::collections::HashMap;

use kube::ResourceExt;
use serde::Serialize;

use super::question::{Fit, Question};
use crate::advisory::{Finding, State};
use crate::api::{ContainerSBOM, Contents, Usage};
use crate::inventory::Package;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub matches: Vec<Match>,
    /// The images in which a match may have been missed.
    pub gaps: Vec<Gap>,
    /// The number of reports that were searched.
    pub searched: usize,
    /// The number of matching images that were left out because they no longer run.
    pub stopped: usize,
    /// For a caller who may not read every namespace, the ones that were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_to: Option<Vec<String>>,
}

/// Which report something was read from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Origin {
    pub namespace: String,
    pub report: String,
    pub image: String,
    pub digest: String,
}

/// One package in one image in one namespace.
#[derive(Debug, Serialize)]
pub struct Match {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub usage: Usage,
    pub package: Package,
    /// The name of the package that contains it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside: Option<String>,
    /// Whether it matches only if its version, which is not known, is one of those in question.
    pub possible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub origin: Origin,
    pub reason: String,
}

impl Origin {
    pub(super) fn of(report: &ContainerSBOM) -> Self {
        Self {
            namespace: report.namespace().unwrap_or_default(),
            report: report.name_any(),
            image: report.spec.image.image.clone(),
            digest: report.spec.image.digest.clone(),
        }
    }
}

impl Answer {
    /// What one report's contents say.
    pub(super) fn of(
        question: &Question,
        origin: &Origin,
        usage: &Usage,
        contents: &Contents,
    ) -> Self {
        let Contents { sbom, assessment } = contents;
        let findings = assessment.findings.iter().filter(|finding| question.is_about(finding));
        let findings: HashMap<_, _> = findings.map(|it| (&it.package_id, it)).collect();
        let mut names = None::<HashMap<_, _>>;
        let mut matches = Vec::new();
        let mut reasons = Vec::new();
        for package in &sbom.packages {
            let finding = findings.get(&package.id).copied();
            let possible = match (finding, question.fit(package)) {
                (Some(finding), _) => finding.possible,
                (None, Fit::Yes) => false,
                (None, Fit::Possibly) => true,
                (None, Fit::No) => continue,
                (None, Fit::Unlikely) => {
                    let (name, closest) = (&package.name, package.closest_versions.join(", "));
                    reasons.push(format!("{name} has an unknown version, closest to {closest}"));
                    continue;
                }
            };
            let inside = package.parent.as_ref().and_then(|parent| {
                let all = || sbom.packages.iter().map(|it| (&it.id, &it.name)).collect();
                names.get_or_insert_with(all).get(parent).map(|&name| name.clone())
            });
            let (origin, usage, package) = (origin.clone(), usage.clone(), package.clone());
            let finding = finding.cloned();
            matches.push(Match { origin, usage, package, inside, possible, finding });
        }

        let unread = sbom.problems.first();
        reasons.extend(unread.map(|it| format!("could not read {}: {}", it.path, it.cause)));
        let summary = &assessment.summary;
        if matches.is_empty() && question.looks_like_advisory() {
            let unchecked = summary.state != State::Current;
            let fallback = unchecked.then(|| "not matched against advisories".to_owned());
            reasons.extend(summary.message.clone().or(fallback));
        }
        let gap = reasons.into_iter().next().map(|reason| Gap { origin: origin.clone(), reason });
        Self { matches, gaps: gap.into_iter().collect(), searched: 1, ..Self::default() }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.matches.extend(other.matches);
        self.gaps.extend(other.gaps);
        self.searched += other.searched;
        self.stopped += other.stopped;
    }
}
