//! Finds the packages in one image: submodels propose, and catalogs confirm.

mod accept;
mod candidates;
mod compare;
mod file;
mod fit;
mod folders;
mod version;

use rayon::prelude::*;

pub use fit::Fit;

use self::candidates::{Candidate, candidates};
use super::model::{Model, Proposal};
use super::token::{self, Sighting, Token};
use crate::declared::{Declaration, Declarations};
use crate::inventory::Release;
use crate::layer::{FileTree, NodeId};

/// The comparisons are split over threads in this many parts. Each indexes shared folders anew.
const SHARES: usize = 8;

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
    /// Whether it lies in a folder of another name than its own.
    is_aliased: bool,
    /// Whether another package fits the same files as well.
    has_double: bool,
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
    let candidates = candidates(model, &proposals, tree, declared);
    let compare_all = |candidates: &[Candidate]| {
        let mut folders = folders::Folders::default();
        let mut compared = Vec::new();
        for places in candidates.chunk_by(|a, b| a.key == b.key) {
            let catalogs: Vec<_> = model.catalogs(&places[0].key).collect();
            compared.extend(places.iter().filter_map(|candidate| {
                let comparison = compare::compare(&catalogs, candidate, tree, &mut folders);
                comparison.rank(candidate, tree, declared.os.as_ref())
            }));
        }
        compared
    };
    let shares = candidates.par_chunks(candidates.len().div_ceil(SHARES).max(1));
    let mut packages = accept::accept(shares.flat_map_iter(compare_all).collect(), tree, declared);
    version::settle(&mut packages, declared.os.as_ref());
    Recognitions { packages, submodels_run }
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
