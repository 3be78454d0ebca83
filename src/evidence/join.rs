//! Joins what metadata declares with what the files show.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::coverage;
use super::found::Found;
use super::ownership::Owners;
use crate::declared::Declarations;
use crate::fingerprint::{Recognition, is_copy};
use crate::inventory::{ImageSummary, Package, Sbom};
use crate::layer::FileTree;

/// Of a hash, which keeps a package's id the same from one scan or model to the next.
const ID_BYTES: usize = 6;

pub fn join(
    image: ImageSummary,
    tree: &FileTree<'_>,
    declarations: Declarations,
    recognitions: &[Recognition],
) -> Sbom {
    let copies: Vec<_> =
        declarations.packages.iter().map(|package| is_copy(package, &declarations)).collect();
    let Declarations { os, packages, problems } = declarations;
    let confirmations: FxHashMap<_, _> =
        recognitions.iter().filter_map(|found| Some((found.declaration?, found))).collect();

    let declared = packages.into_iter().enumerate().map(|(position, package)| {
        Found::declared(
            package,
            confirmations.get(&position).copied(),
            copies[position],
            os.as_ref(),
            tree,
        )
    });
    let undeclared = recognitions.iter().filter(|recognition| recognition.declaration.is_none());
    let fingerprinted =
        undeclared.map(|recognition| Found::fingerprinted(recognition, os.as_ref(), tree));
    let mut found: Vec<_> = declared.chain(fingerprinted).collect();

    let owners = Owners::assign(&mut found, tree);
    let coverage = coverage::measure(tree, &found, &owners);
    let libraries = found
        .iter()
        .enumerate()
        .flat_map(|(position, package)| package.bundled_libraries(position, tree));
    found.extend(libraries.collect::<Vec<_>>());
    Sbom { image, os, packages: publish(found), problems, coverage }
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
    let is_os: Vec<_> = found.iter().map(|package| package.release.ecosystem.is_os()).collect();
    // A library vendored in a distribution's pip is patched by that distribution too.
    let ancestors = |position: usize| {
        std::iter::successors(found[position].parent, |&parent| found[parent].parent)
    };
    let owned_by_os: Vec<_> = (0..found.len())
        .map(|position| {
            !is_os[position] && ancestors(position).take(found.len()).any(|parent| is_os[parent])
        })
        .collect();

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
        source: package.source,
        licenses: package.licenses,
        parent: package.parent.map(|parent| ids[parent].clone()),
        owned_by_os: owned_by_os[position],
        claimed_version: package.claimed_version,
        closest_versions: package.closest_versions,
        modified_files: package.modified_files,
        guessed: false,
        third_party: false,
        supplier: None,
        cpe: None,
        checksum: None,
        depends_on: Vec::new(),
    });
    let mut packages: Vec<_> = packages.collect();
    packages.sort_by_cached_key(|package| {
        (package.ecosystem, package.name.to_lowercase(), package.location.clone())
    });
    packages
}
