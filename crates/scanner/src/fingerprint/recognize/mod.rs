//! Finds the packages in one image: submodels propose, and catalogs confirm.

mod accept;
mod candidates;
mod compare;
mod credible;
mod file;
mod fit;
mod folders;
mod version;

use self::candidates::candidates;
use super::Rulebook;
use super::model::{Model, Proposal};
use super::token::{self, Sighting, Token};
use crate::declared::{Declaration, Declarations, limits};
use crate::inventory::Release;
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, FileTree, NodeId, Reservation};
use crate::threads;
pub use fit::Fit;

/// Fewer candidates than this are not worth a thread.
const MIN_CANDIDATES_PER_THREAD: usize = 8;
/// A vote in the router takes this many bytes, with the proposal and candidate that it may become.
const VOTE_MEMORY: usize = 192;

/// The submodels' proposals for one tree. They need no metadata, which can be read in parallel.
pub struct Routed<'a> {
    model: &'a Model,
    rules: Rulebook,
    tree: &'a FileTree<'a>,
    proposals: Vec<Proposal<NodeId>>,
    pub submodels_run: usize,
    _votes: Reservation,
}

/// A learned package at one install root.
#[derive(Debug)]
pub struct Recognition {
    pub root: NodeId,
    /// This is the position of the declaration that names the same package at this root, if any.
    pub declaration: Option<usize>,
    /// There is a fit for each learned release, best first. The list is never empty.
    pub fits: Vec<Fit>,
    /// Whether the files alone show that it is the first of `fits`.
    pub is_settled: bool,
    /// Whether it lies in a folder of another name than its own.
    is_aliased: bool,
    /// Whether another package fits the same files as well.
    is_ambiguous: bool,
    /// The package's own folders hold these code files and changelogs, which the best fit lacks.
    pub extra_files: Vec<NodeId>,
}

impl Recognition {
    pub fn best(&self) -> &Fit {
        &self.fits[0]
    }

    pub fn settled(&self) -> Option<&Fit> {
        self.is_settled.then(|| self.best())
    }

    /// Estimates the memory that this takes by the end of a scan. That includes the package, unless
    /// its declaration was charged already.
    fn memory(&self) -> usize {
        let fit = |fit: &Fit| {
            2 * size_of::<Fit>()
                + (fit.files.capacity() + fit.differing.capacity()) * size_of::<NodeId>()
        };
        let package = if self.declaration.is_some() { 0 } else { limits::PACKAGE_MEMORY };
        package + size_of_val(&self.extra_files[..]) + self.fits.iter().map(fit).sum::<usize>()
    }

    /// Returns the fit of the exact release that metadata claims, if that was learned.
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

impl<'a> Routed<'a> {
    pub fn new(model: &'a Model, rules: Rulebook, tree: &'a FileTree<'a>, budget: &Budget) -> Self {
        let mut votes = budget.reservation();
        let sightings = token::sightings(rules, tree).take_while(|sighting| {
            let count = model.router().slot_count(sighting.hash);
            count == 0 || votes.grow(count * VOTE_MEMORY).is_ok()
        });
        let (proposals, submodels_run) = propose(model, tree, sightings);
        Self { model, rules, tree, proposals, submodels_run, _votes: votes }
    }

    /// Compares the proposed and the declared packages with their catalogs, and drops the proposals
    /// that the files do not support.
    pub fn confirm(
        self,
        declared: &Declarations,
        budget: &Budget,
    ) -> Result<Vec<Recognition>, Exceeded> {
        let Self { model, rules, tree, .. } = self;
        budget.check()?;
        let candidates = candidates(model, rules, &self.proposals, tree, declared);
        let compared = threads::map_chunks(&candidates, MIN_CANDIDATES_PER_THREAD, |candidates| {
            let (mut folders, mut compared) = (folders::Folders::new(rules), Vec::new());
            for places in candidates.chunk_by(|a, b| a.key == b.key) {
                let catalogs: Vec<_> = model.catalogs(&places[0].key).collect();
                for candidate in places.iter().filter(|_| !catalogs.is_empty()) {
                    let comparison = compare::compare(&catalogs, candidate, tree, &mut folders);
                    let ranked = comparison.rank(rules, candidate, tree, declared.os.as_ref());
                    let kept = ranked
                        .filter(|it| it.declaration.is_some() || accept::has_matching_paths(it));
                    budget.charge(kept.as_ref().map_or(0, Recognition::memory))?;
                    budget.check()?;
                    compared.extend(kept);
                }
            }
            Ok::<_, Exceeded>(compared)
        })?;
        let mut packages = accept::accept(rules, compared, tree, declared);
        version::settle(&mut packages, declared.os.as_ref());
        Ok(packages)
    }
}

pub fn propose(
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
