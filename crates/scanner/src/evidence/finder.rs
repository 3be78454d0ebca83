//! Finders look for the packages that neither metadata nor learned paths reveal.
//!
//! A finder cannot change the draft. It works in a [`Search`], which shows the draft together with
//! the finder's own additions, and returns those. So the finders of one phase may run in any order.

use rustc_hash::FxHashMap;

use super::{Draft, DraftPackage, is_within_os_package};
use crate::declared::{Declarations, limits};
use crate::fingerprint::{Model, TrainingSet};
use crate::inventory::Problem;
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, FileTree, NodeId};

pub trait Finder: Sync {
    fn phase(&self) -> Phase;

    /// Returns the extractors that must run on the layers' files to give the finder its input.
    fn extractors(&self) -> Extractors<'static> {
        &[]
    }

    fn find(&self, _: &Model, _: Search<'_>, _: &Budget) -> Result<Discoveries, Exceeded>;

    /// Adds what a trusted image can teach the model.
    fn teach(
        &self,
        _: &FileTree<'_>,
        _: &Declarations,
        _: &mut TrainingSet,
        _: &Budget,
    ) -> Result<(), Exceeded> {
        Ok(())
    }
}

/// When a finder runs. It sees what the earlier phase found, and nothing of its own phase.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// This phase finds installed packages that lack their metadata.
    Installs,
    /// This phase finds what lies inside single files, which an install may own.
    Contents,
}

impl Phase {
    pub const ALL: [Self; 2] = [Self::Installs, Self::Contents];
}

/// What one finder has found.
#[derive(Default)]
pub struct Discoveries {
    /// The draft had this many packages, so the added ones are numbered from here.
    pub(super) first_new: usize,
    pub(super) added: Vec<DraftPackage>,
    /// These replace the draft's packages. Finders look at different files, so no two revise one.
    pub(super) revised: FxHashMap<usize, DraftPackage>,
    /// This maps a file to the position of its new innermost owner.
    pub(super) owners: FxHashMap<NodeId, usize>,
    pub problems: Vec<Problem>,
    /// The finder that looks for compiled programs and libraries lists all of them here.
    pub programs: Option<Vec<NodeId>>,
    /// These bundles name only some of their packages. The flag says whether that is a gap.
    pub bundles: Vec<(NodeId, bool)>,
}

/// One finder's view of a draft, with the finder's own changes laid over it.
pub struct Search<'t> {
    pub tree: &'t FileTree<'t>,
    pub discoveries: Discoveries,
    draft: &'t Draft<'t>,
}

impl<'t> Search<'t> {
    pub fn new(draft: &'t Draft<'t>) -> Self {
        let discoveries = Discoveries { first_new: draft.packages.len(), ..Discoveries::default() };
        Self { tree: draft.tree, discoveries, draft }
    }

    /// Whether the tree holds an archive's members.
    pub fn is_archive(&self) -> bool {
        self.draft.is_archive
    }

    pub fn package_count(&self) -> usize {
        self.discoveries.first_new + self.discoveries.added.len()
    }

    /// Lists the packages in the order of their positions.
    pub fn packages(&self) -> impl Iterator<Item = &DraftPackage> {
        (0..self.package_count()).map(|position| self.package(position))
    }

    pub fn package(&self, position: usize) -> &DraftPackage {
        let Discoveries { first_new, added, revised, .. } = &self.discoveries;
        match position.checked_sub(*first_new) {
            Some(new) => &added[new],
            None => revised.get(&position).unwrap_or(&self.draft.packages[position]),
        }
    }

    pub fn package_mut(&mut self, position: usize) -> &mut DraftPackage {
        let Discoveries { first_new, added, revised, .. } = &mut self.discoveries;
        match position.checked_sub(*first_new) {
            Some(new) => &mut added[new],
            None => {
                revised.entry(position).or_insert_with(|| self.draft.packages[position].clone())
            }
        }
    }

    /// Gives the position of the innermost package that has `file`.
    pub fn owner(&self, file: NodeId) -> Option<usize> {
        self.discoveries.owners.get(&file).copied().or_else(|| self.draft.owner(file))
    }

    /// Whether the distribution's own package put `file` there, so that its fixes cover the file.
    pub fn is_owned_by_os(&self, file: NodeId) -> bool {
        is_within_os_package(self.owner(file), self.package_count(), |at| self.package(at))
    }

    /// Adds a package as the innermost owner of its files, and returns its position.
    pub fn add(&mut self, package: DraftPackage, budget: &Budget) -> Result<usize, Exceeded> {
        let files = package.files.len() * size_of::<(NodeId, NodeId, usize)>();
        budget.charge(limits::PACKAGE_MEMORY + package.location.as_str().len() + files)?;
        let position = self.package_count();
        self.discoveries.owners.extend(package.files.iter().map(|&file| (file, position)));
        self.discoveries.added.push(package);
        Ok(position)
    }

    /// Adds files to the package at `position`.
    pub fn give(&mut self, files: Vec<NodeId>, position: usize) {
        self.discoveries.owners.extend(files.iter().map(|&file| (file, position)));
        self.package_mut(position).files.extend(files);
    }
}
