//! Turns weighed packages into the inventory that users see.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::{Found, Weighed, containers};
use crate::inventory::{ImageSummary, Package, Sbom};

/// Of a hash, which keeps a package's id the same from one scan or model to the next.
const ID_BYTES: usize = 6;

impl Weighed<'_> {
    pub fn publish(self, image: ImageSummary) -> Sbom {
        let coverage = self.coverage();
        Sbom {
            image,
            os: self.os,
            packages: publish(self.packages),
            problems: self.problems,
            coverage,
        }
    }
}

/// Replaces positions with ids, and puts the packages in order.
fn publish(found: Vec<Found>) -> Vec<Package> {
    let purls: Vec<_> = found.iter().map(|package| package.release.purl()).collect();
    let mut uses = FxHashMap::<String, usize>::default();
    let unique_id = |(purl, package): (&String, &Found)| {
        let id = hex::encode(&Sha256::digest(format!("{purl} {}", package.location))[..ID_BYTES]);
        match uses.entry(id.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => id,
            uses => format!("{id}-{uses}"),
        }
    };
    let ids: Vec<_> = purls.iter().zip(&found).map(unique_id).collect();
    let is_sheltered = |package: &Found| {
        !package.release.ecosystem.is_os()
            && containers(&found, package.parent).any(Found::shelters)
    };
    let owned_by_os: Vec<_> = found.iter().map(is_sheltered).collect();

    let numbered = found.into_iter().zip(purls).enumerate();
    let packages = numbered.map(|(position, (package, purl))| Package {
        id: ids[position].clone(),
        name: package.release.name,
        version: package.release.version,
        ecosystem: package.release.ecosystem,
        purl,
        evidence: package.evidence,
        location: package.location,
        layer: u32::try_from(package.layer).unwrap_or(u32::MAX),
        source: package.release.source,
        licenses: package.release.licenses,
        parent: package.parent.map(|parent| ids[parent].clone()),
        owned_by_os: owned_by_os[position],
        claimed_version: package.claimed_version,
        closest_versions: package.closest_versions,
        modified_files: package.modified_files,
        guessed: package.details.guessed,
        third_party: package.details.third_party,
        supplier: package.details.supplier,
        cpe: package.details.cpe,
        checksum: package.details.checksum,
        depends_on: package.depends_on.iter().map(|&other| ids[other].clone()).collect(),
    });
    let mut packages: Vec<_> = packages.collect();
    packages.sort_by_cached_key(|package| {
        (package.ecosystem, package.name.to_lowercase(), package.location.clone())
    });
    packages
}
