//! Joins what metadata declares with what the files show.

use super::{Coverage, Evidence, ImageSummary, Package, Sbom};
use crate::declared::Declarations;
use crate::layer::FileTree;

pub fn join(image: ImageSummary, _tree: &FileTree<'_>, declarations: Declarations) -> Sbom {
    let all = &declarations.packages;
    let packages = all.iter().enumerate().map(|(position, declared)| Package {
        id: position.to_string(),
        name: declared.release.name.clone(),
        version: declared.release.version.clone(),
        ecosystem: declared.release.ecosystem,
        purl: declared.release.purl(),
        evidence: Evidence::Declared,
        location: declared.location.clone(),
        layer: u32::try_from(declared.layer).unwrap_or(u32::MAX),
        source: declared.source.clone(),
        licenses: declared.licenses.clone(),
        parent: declared.parent.map(|parent| parent.to_string()),
        owned_by_os: !declared.release.ecosystem.is_os()
            && declared.parent.is_some_and(|parent| all[parent].release.ecosystem.is_os()),
        claimed_version: None,
        closest_versions: Vec::new(),
        modified_files: Vec::new(),
    });
    let packages = packages.collect();
    Sbom {
        image,
        os: declarations.os,
        packages,
        problems: declarations.problems,
        coverage: Coverage::default(),
    }
}
