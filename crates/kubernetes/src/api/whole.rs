//! An image's results in their published form, uncut. Chunks hold this as JSON.

use std::collections::HashMap;

use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::inventory::{Package, Sbom};
use serde::{Deserialize, Serialize};

use super::record::{self, all};

/// Everything that a ContainerSBOM says of its image.
#[derive(Debug, Clone, PartialEq)]
pub struct Contents {
    pub sbom: Sbom,
    pub assessment: Assessment,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Whole {
    pub sbom: Inventory,
    pub assessment: Findings,
    #[serde(default)]
    pub details: Details,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Inventory {
    pub image: record::ImageSummary,
    pub os: Option<record::Os>,
    pub packages: Vec<record::Package>,
    pub problems: Vec<record::Problem>,
    pub coverage: record::Coverage,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Findings {
    pub summary: record::Summary,
    pub findings: Vec<record::Finding>,
}

/// What only exports need of the packages. Each list is in the packages' order, which puts like
/// values side by side for the compressor.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Details {
    licenses: Vec<Vec<String>>,
    suppliers: Vec<Option<String>>,
    cpes: Vec<Option<String>>,
    checksums: Vec<Option<String>>,
    /// Positions in the list of packages.
    depends_on: Vec<Vec<usize>>,
}

impl From<&Contents> for Whole {
    fn from(Contents { sbom, assessment }: &Contents) -> Self {
        let listed = |package: &Package| Package { licenses: Vec::new(), ..package.clone() };
        Self {
            sbom: Inventory {
                image: sbom.image.clone().into(),
                os: sbom.os.clone().map(Into::into),
                packages: all(sbom.packages.iter().map(listed)),
                problems: all(sbom.problems.iter().cloned()),
                coverage: sbom.coverage.clone().into(),
            },
            assessment: Findings {
                summary: assessment.summary.clone().into(),
                findings: all(assessment.findings.iter().cloned()),
            },
            details: Details::of(&sbom.packages),
        }
    }
}

impl From<Whole> for Contents {
    fn from(Whole { sbom, assessment, details }: Whole) -> Self {
        let mut packages = all(sbom.packages);
        details.restore(&mut packages);
        Self {
            sbom: Sbom {
                image: sbom.image.into(),
                os: sbom.os.map(Into::into),
                packages,
                problems: all(sbom.problems),
                coverage: sbom.coverage.into(),
            },
            assessment: Assessment {
                summary: assessment.summary.into(),
                findings: all(assessment.findings),
            },
        }
    }
}

impl Details {
    fn of(packages: &[Package]) -> Self {
        let positions = positions(packages.iter().map(|package| &package.id));
        let mut details = Self::default();
        for package in packages {
            details.licenses.push(package.licenses.clone());
            details.suppliers.push(package.supplier.clone());
            details.cpes.push(package.cpe.clone());
            details.checksums.push(package.checksum.clone());
            let required = package.depends_on.iter().filter_map(|id| positions.get(id).copied());
            details.depends_on.push(required.collect());
        }
        details
    }

    fn restore(self, packages: &mut [Package]) {
        let ids = |positions: &Vec<usize>| {
            positions.iter().filter_map(|&at| Some(packages.get(at)?.id.clone())).collect()
        };
        let depends_on = self.depends_on.iter().map(ids).collect();
        fill(packages, depends_on, |package| &mut package.depends_on);
        fill(packages, self.licenses, |package| &mut package.licenses);
        fill(packages, self.suppliers, |package| &mut package.supplier);
        fill(packages, self.cpes, |package| &mut package.cpe);
        fill(packages, self.checksums, |package| &mut package.checksum);
    }
}

pub(super) fn positions<'a>(ids: impl Iterator<Item = &'a String>) -> HashMap<&'a String, usize> {
    ids.zip(0..).collect()
}

fn fill<T>(packages: &mut [Package], values: Vec<T>, field: fn(&mut Package) -> &mut T) {
    for (package, value) in packages.iter_mut().zip(values) {
        *field(package) = value;
    }
}
