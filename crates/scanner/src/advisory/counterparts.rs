//! Recognises a finding in another build of an image, whatever its package's version is there.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Assessment, Finding, findings_in};
use crate::inventory::{Ecosystem, Package, Sbom};

/// The findings of other images, by source package and then by id.
#[derive(Debug, Default)]
pub struct Counterparts(FxHashMap<(Ecosystem, String), FxHashMap<String, Counterpart>>);

/// What the other images' copies of one finding have in common.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counterpart {
    pub is_certain: bool,
    pub first_seen: Option<Timestamp>,
}

impl Counterparts {
    pub fn add(&mut self, sbom: &Sbom, assessment: Option<&Assessment>) {
        for (finding, package) in findings_in(sbom, assessment) {
            let by_id = self.0.entry(package.project()).or_default();
            let known = by_id.entry(finding.id.clone()).or_default();
            known.is_certain |= !finding.possible;
            known.first_seen = known.first_seen.into_iter().chain(finding.first_seen).min();
        }
    }

    /// Calls `update` on each finding that the other images have too.
    pub fn for_each(
        &self,
        sbom: &Sbom,
        findings: &mut [Finding],
        mut update: impl FnMut(&mut Finding, Counterpart),
    ) {
        let by_package: FxHashMap<_, _> =
            sbom.packages.iter().filter_map(|it| Some((&it.id, self.of(it)?))).collect();
        for finding in findings {
            let Some(by_id) = by_package.get(&finding.package_id) else { continue };
            // An advisory's own id becomes an alias once the vulnerability has a CVE.
            let mut ids = std::iter::once(&finding.id).chain(&finding.aliases);
            if let Some(&counterpart) = ids.find_map(|id| by_id.get(id)) {
                update(finding, counterpart);
            }
        }
    }

    fn of(&self, package: &Package) -> Option<&FxHashMap<String, Counterpart>> {
        self.0.get(&package.project())
    }
}
