//! An image's results in their published form, uncut. Chunks hold this as JSON.

use std::collections::HashMap;

use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::inventory::{Package, Sbom};
use serde::{Deserialize, Serialize};

/// Everything that a ContainerSBOM says of its image.
#[derive(Debug, Clone, PartialEq)]
pub struct Contents {
    pub sbom: Sbom,
    pub assessment: Assessment,
}

/// [`Contents`] as a report stores them, with the packages' details moved out of the list.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredContents {
    pub sbom: Sbom,
    pub assessment: Assessment,
    #[serde(default)]
    pub details: Details,
}

/// The package fields that only exports need. Each list is in the packages' order, and keeps
/// similar values side by side for the compressor.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Details {
    licenses: Vec<Vec<String>>,
    suppliers: Vec<Option<String>>,
    cpes: Vec<Option<String>>,
    checksums: Vec<Option<String>>,
    /// Each dependency is stored as its position in the list of packages.
    depends_on: Vec<Vec<usize>>,
}

impl From<&Contents> for StoredContents {
    fn from(contents: &Contents) -> Self {
        let Contents { mut sbom, assessment } = contents.clone();
        sbom.image.tags.clear();
        let details = Details::take_from(&mut sbom.packages);
        Self { sbom, assessment, details }
    }
}

impl From<StoredContents> for Contents {
    fn from(StoredContents { mut sbom, assessment, details }: StoredContents) -> Self {
        details.restore(&mut sbom.packages);
        Self { sbom, assessment }
    }
}

impl Details {
    fn take_from(packages: &mut [Package]) -> Self {
        let positions = positions(packages.iter().map(|package| &package.id));
        let required = |package: &Package| {
            package.depends_on.iter().filter_map(|id| positions.get(id).copied()).collect()
        };
        let depends_on = packages.iter().map(required).collect();
        let mut details = Self { depends_on, ..Self::default() };
        for package in packages {
            details.licenses.push(std::mem::take(&mut package.licenses));
            details.suppliers.push(package.supplier.take());
            details.cpes.push(package.cpe.take());
            details.checksums.push(package.checksum.take());
            package.depends_on = Vec::new();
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
