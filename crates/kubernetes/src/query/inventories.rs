//! The packages and findings of every image in a selection.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, stream};
use layerprint_scanner::advisory::Finding;
use layerprint_scanner::inventory::Packages;
use layerprint_scanner::policy::Need;

use super::catalog::MAX_CONCURRENT_REQUESTS;
use super::{Cluster, Detail, Error, Place, Reading, SearchCoverage, Selection, Subject, Survey};
use crate::api::Contents;

/// How much of each report is wanted. Each variant costs more time or memory than the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Findings,
    FindingsWithTitles,
    Everything,
}

pub struct Inventories {
    images: Vec<(Place, Contents)>,
    pub reach: SearchCoverage,
}

impl Inventories {
    pub async fn take(
        cluster: &Cluster,
        selection: Selection,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let examine = move |_: &Place, mut contents: Contents| {
            if purpose < Purpose::Everything {
                keep_affected_packages(&mut contents);
            }
            Reading {
                gap: Need::Advisories.gap(&contents.sbom, Some(&contents.assessment)),
                found: Some(contents),
            }
        };
        let survey = Survey { selection, detail: Detail::Abridged, examine };
        let (images, reach) = survey.run(cluster).await?;
        let mut inventories = Self { images, reach: SearchCoverage { stopped: 0, ..reach } };
        if purpose > Purpose::Findings {
            inventories.fill_titles(cluster).await;
        }
        Ok(inventories)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.images.iter().flat_map(|(_, contents)| &contents.assessment.findings)
    }

    pub fn subjects(&self) -> Vec<Subject<'_>> {
        let images = self.images.iter();
        let subjects = images.map(|(place, Contents { sbom, assessment })| Subject {
            place,
            sbom,
            assessment: Some(assessment),
        });
        subjects.collect()
    }

    /// Fetches the titles that abridged reports lack, reading at most one report per vulnerability.
    async fn fill_titles(&mut self, cluster: &Cluster) {
        let mut covered = HashSet::new();
        let sources = self.images.iter().filter(|(_, contents)| {
            let before = covered.len();
            let untitled = contents.assessment.findings.iter().filter(|it| it.title.is_empty());
            covered.extend(untitled.map(|finding| &finding.id));
            covered.len() > before
        });
        let reads =
            sources.map(|(it, _)| cluster.contents(&it.origin.namespace, &it.origin.report));
        let mut reads = stream::iter(reads.collect::<Vec<_>>()).buffered(MAX_CONCURRENT_REQUESTS);
        let mut titles = HashMap::new();
        while let Some(contents) = reads.next().await {
            // A report may have gone meanwhile, and the findings are valid without their titles.
            let findings = contents.into_iter().flat_map(|it| it.assessment.findings);
            titles.extend(findings.map(|finding| (finding.id, finding.title)));
        }
        drop(reads);
        let findings = self.images.iter_mut().flat_map(|(_, it)| &mut it.assessment.findings);
        for finding in findings.filter(|finding| finding.title.is_empty()) {
            finding.title = titles.get(&finding.id).cloned().unwrap_or_default();
        }
    }
}

/// Keeps only the packages with findings, and the packages that contain those.
fn keep_affected_packages(Contents { sbom, assessment }: &mut Contents) {
    let packages = Packages::of(sbom);
    let affected = assessment.findings.iter().filter_map(|it| packages.get(&it.package_id));
    let wanted = affected.flat_map(|it| std::iter::once(it).chain(packages.ancestors(it)));
    let wanted: HashSet<_> = wanted.map(|package| package.id.clone()).collect();
    sbom.packages.retain(|package| wanted.contains(&package.id));
    sbom.packages.shrink_to_fit();
}
