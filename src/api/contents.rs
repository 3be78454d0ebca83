//! Puts an inventory and its findings into a ContainerSBOM, and takes them out again.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::fit::{clip, take_fitting};
use super::{
    ContainerSBOM, ContainerSBOMChunk, ContainerSBOMStatus, Error, FORMAT_VERSION, Overflow,
    PackageSummary, ScanRecord, checksum, condition,
};
use crate::advisory::{Assessment, Summary};
use crate::inventory::{Coverage, Evidence, ImageSummary, Os, Sbom};

/// With [`super::Usage`]'s 64 KiB, this leaves 64 KiB of an object for all that is not a list.
const LIST_BYTES: usize = 384 << 10;
/// The most of it that layers, problems and unrecognised folders together may take.
const DETAIL_BYTES: usize = 32 << 10;
/// What packages leave of it, so that the worst findings always show.
const FINDING_BYTES: usize = 32 << 10;
const TEXT_BYTES: usize = 256;

/// Everything that a ContainerSBOM says of its image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub sbom: Sbom,
    pub assessment: Assessment,
}

impl ContainerSBOM {
    /// Changes whenever the inventory does, and not with the findings.
    pub fn checksum(&self) -> Option<&String> {
        self.status.as_ref()?.scan.as_ref()?.checksum.as_ref()
    }

    /// Replaces the results in the status, and returns the chunks that must be stored before it.
    pub fn set_contents(&mut self, contents: &Contents) -> Result<Vec<ContainerSBOMChunk>, Error> {
        let Contents { sbom, assessment } = contents;
        let old = self.status.get_or_insert_default();
        let scan = ScanRecord {
            format_version: FORMAT_VERSION,
            manifest_digest: sbom.image.digest.clone(),
            platform: sbom.image.platform.clone(),
            checksum: serde_json::to_vec(sbom).ok().map(|json| checksum(&json)),
            ..old.scan.clone().unwrap_or_default()
        };
        let mut status = ContainerSBOMStatus {
            conditions: old.conditions.clone(),
            usage: old.usage.clone(),
            scan: Some(scan),
            ..preview(contents)
        };
        let is_whole = status.packages.len() == sbom.packages.len()
            && status.findings.len() == assessment.findings.len()
            && status.layers.len() == sbom.image.layers.len()
            && status.problems.len() == sbom.problems.len()
            && status.coverage.as_ref() == Some(&sbom.coverage)
            && status.os == sbom.os;
        let mut chunks = Vec::new();
        if !is_whole {
            let (overflow, parts) = Overflow::split(contents, self)?;
            (status.overflow, chunks) = (Some(overflow), parts);
        }
        self.status = Some(status);
        Ok(chunks)
    }

    /// The whole results. `chunks` must hold those that `status.overflow` names, in any order.
    pub fn into_contents(self, chunks: &[ContainerSBOMChunk]) -> Result<Contents, Error> {
        let status = self.status.unwrap_or_default();
        let scan = status.scan.unwrap_or_default();
        if scan.format_version > FORMAT_VERSION {
            return Err(Error::NewerFormat(scan.format_version));
        }
        if status.summary.is_none() {
            let ready = condition::find(&status.conditions, condition::READY);
            let cause = ready.map_or("its scan is under way", |ready| &ready.message);
            return Err(Error::NotScanned(cause.to_owned()));
        }
        if let Some(overflow) = status.overflow {
            return overflow.join(chunks);
        }
        let image = ImageSummary {
            name: self.spec.image.image,
            digest: scan.manifest_digest,
            platform: scan.platform,
            layers: status.layers,
            base_layers: None,
            supplier: None,
        };
        let sbom = Sbom {
            image,
            os: status.os,
            packages: status.packages,
            problems: status.problems,
            coverage: status.coverage.unwrap_or_default(),
        };
        let summary = status.vulnerabilities.unwrap_or_default();
        Ok(Contents { sbom, assessment: Assessment { summary, findings: status.findings } })
    }
}

/// True totals, and as much of each list as fits.
fn preview(Contents { sbom, assessment }: &Contents) -> ContainerSBOMStatus {
    let short = |text: &String| clip(text, TEXT_BYTES);
    let os = sbom.os.as_ref().map(|os| Os {
        id: short(&os.id),
        version: os.version.as_ref().map(short),
        pretty_name: os.pretty_name.as_ref().map(short),
        support_end: os.support_end.as_ref().map(short),
        repositories: os.repositories.iter().take(32).map(short).collect(),
    });
    let vulnerabilities = Summary {
        message: assessment.summary.message.as_ref().map(|text| clip(text, 8 * TEXT_BYTES)),
        not_covered: assessment.summary.not_covered.iter().map(short).collect(),
        ..assessment.summary.clone()
    };

    let mut budget = DETAIL_BYTES;
    let layers = take_fitting(&sbom.image.layers, &mut budget);
    let problems = take_fitting(&sbom.problems, &mut budget);
    let unrecognized = take_fitting(&sbom.coverage.unrecognized, &mut budget);

    let room = budget + LIST_BYTES - DETAIL_BYTES - FINDING_BYTES;
    budget = room;
    let mut packages = take_fitting(&sbom.packages, &mut budget);
    if packages.len() < sbom.packages.len() {
        let mut notable_first: Vec<_> = sbom.packages.iter().collect();
        notable_first.sort_by_key(|package| Reverse(package.evidence.max(Evidence::Declared)));
        budget = room;
        packages = take_fitting(notable_first, &mut budget);
    }
    let findings = take_fitting(&assessment.findings, &mut (budget + FINDING_BYTES));

    ContainerSBOMStatus {
        summary: Some(PackageSummary::of(sbom, os.as_ref())),
        vulnerabilities: Some(vulnerabilities),
        coverage: Some(Coverage { unrecognized, ..sbom.coverage.clone() }),
        os,
        layers,
        problems,
        packages,
        findings,
        ..ContainerSBOMStatus::default()
    }
}
