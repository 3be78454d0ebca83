//! Finds the packages in one image: submodels propose, and catalogs confirm.

mod accept;
mod compare;
mod file;
mod fit;
mod folders;
mod version;

use std::collections::BTreeMap;

pub use fit::Fit;

use super::listing::{PackageKey, package_key};
use super::model::{Model, Proposal};
use super::token::{self, Sighting, Token};
use crate::declared::{Declaration, Declarations, is_download_cache};
use crate::layer::{FileTree, NodeId};
use crate::package::Release;

#[derive(Debug, Default)]
pub struct Recognitions {
    pub packages: Vec<Recognition>,
    pub submodels_run: usize,
}

/// A learned package at one install root.
#[derive(Debug)]
pub struct Recognition {
    pub root: NodeId,
    /// The position of the declaration that names the same package there, if any does.
    pub declaration: Option<usize>,
    /// How each learned release compares, best first. Never empty.
    pub fits: Vec<Fit>,
    /// Whether the files alone show that it is the first of `fits`.
    pub is_settled: bool,
    /// Code and changelogs in the package's own folders that the first of `fits` does not have.
    pub strangers: Vec<NodeId>,
}

impl Recognition {
    pub fn best(&self) -> &Fit {
        &self.fits[0]
    }

    pub fn settled(&self) -> Option<&Fit> {
        self.is_settled.then(|| self.best())
    }

    /// The fit of the very release that metadata claims, if that was learned.
    pub fn fit_of(&self, package: &Declaration) -> Option<&Fit> {
        let claimed = &package.release;
        self.fits.iter().find(|fit| {
            let arch = |release: &Release| release.qualifiers.get("arch").cloned();
            fit.release.has_version_of(claimed)
                && (package.vendored || !fit.is_vendored)
                && fit.release.vendor == claimed.vendor
                && (arch(&fit.release).is_none() || arch(&fit.release) == arch(claimed))
        })
    }
}

pub fn recognize(model: &Model, tree: &FileTree<'_>, declared: &Declarations) -> Recognitions {
    let (proposals, submodels_run) = propose(model, tree, token::sightings(tree));
    let mut candidates: BTreeMap<(PackageKey, NodeId), Option<usize>> = proposals
        .iter()
        .filter(|proposal| !tree.node(proposal.root).ancestors().any(is_download_cache))
        .filter_map(|proposal| {
            let key = model.submodel(proposal.submodel).packages().get(proposal.label)?;
            Some(((key.clone(), proposal.root), None))
        })
        .collect();
    // A declared package is compared whatever the submodels say, in order to verify it.
    let mut repeated = Vec::new();
    for (position, declaration) in declared.packages.iter().enumerate() {
        let Some(root) = declaration.root.or_else(|| presumed_root(declaration, tree)) else {
            continue;
        };
        let candidate = (package_key(&declaration.release), root);
        if let Some(Some(earlier)) = candidates.insert(candidate.clone(), Some(position)) {
            repeated.push((candidate, Some(earlier)));
        }
    }

    let mut folders = folders::Folders::default();
    let compared =
        candidates.into_iter().chain(repeated).filter_map(|((key, root), declaration)| {
            let comparison = compare::compare(model.catalogs(&key), tree.node(root), &mut folders);
            comparison.rank(tree, root, declaration, declared.os.as_ref())
        });
    let mut packages = accept::accept(compared.collect(), tree, declared);
    version::settle(&mut packages, declared.os.as_ref());
    Recognitions { packages, submodels_run }
}

/// Where an npm package outside `node_modules` would be found by its files, as Debian's are.
fn presumed_root(declaration: &Declaration, tree: &FileTree<'_>) -> Option<NodeId> {
    let below = format!("/{}/package.json", declaration.release.name);
    Some(tree.resolve(declaration.location.strip_suffix(&below)?)?.id())
}

pub(super) fn propose(
    model: &Model,
    tree: &FileTree<'_>,
    sightings: impl Iterator<Item = Sighting<NodeId>>,
) -> (Vec<Proposal<NodeId>>, usize) {
    let root_of = |folder, depth| match depth {
        Token::ANYWHERE => Some(tree.root().id()),
        _ => Some(tree.node(folder).ancestors().nth(usize::from(depth) - 1)?.id()),
    };
    model.router().propose(sightings, root_of, |submodel| model.submodel(submodel).forests())
}
