//! Weighs what metadata declares against what the files show.

mod archives;
mod coverage;
mod dependencies;
mod found;
mod ownership;
mod publish;
mod verdict;

use rustc_hash::FxHashMap;

pub use self::found::Found;
use self::ownership::Owners;
use crate::declared::{Declarations, limits};
use crate::fingerprint::{Harvest, Model, Recognition, Rulebook, is_copy};
use crate::inventory::{Os, Problem};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, FileTree, NodeId};

/// Finds packages that neither metadata nor learned paths reveal.
pub trait Finder: Sync {
    /// What must see the layers' files for it.
    fn extractors(&self) -> Extractors<'static> {
        &[]
    }

    fn find(&self, _: &Model, _: &mut Weighed<'_>, _: &Budget) -> Result<(), Exceeded> {
        Ok(())
    }

    /// Adds what a trusted image can teach it.
    fn teach(
        &self,
        _: &FileTree<'_>,
        _: &Declarations,
        _: &mut Harvest,
        _: &Budget,
    ) -> Result<(), Exceeded> {
        Ok(())
    }
}

/// The packages of one tree, while they still know their files.
pub struct Weighed<'t> {
    rules: Rulebook,
    pub tree: &'t FileTree<'t>,
    /// Whether the tree holds an archive's members.
    pub is_archive: bool,
    pub os: Option<Os>,
    /// The declared ones first, at their declarations' positions.
    pub packages: Vec<Found>,
    pub problems: Vec<Problem>,
    /// Every compiled program and library, once a finder has looked for them.
    pub programs: Option<Vec<NodeId>>,
    /// The bundles that name only some of their packages, each with whether that is a gap.
    pub bundles: Vec<(NodeId, bool)>,
    owners: Owners,
}

impl<'t> Weighed<'t> {
    pub fn new(
        rules: Rulebook,
        tree: &'t FileTree<'t>,
        declared: Declarations,
        recognitions: &[Recognition],
    ) -> Self {
        let copies: Vec<_> =
            declared.packages.iter().map(|it| is_copy(rules, it, &declared)).collect();
        let Declarations { os, packages, problems } = declared;
        let confirmations: FxHashMap<_, _> =
            recognitions.iter().filter_map(|found| Some((found.declaration?, found))).collect();

        let declared = packages.into_iter().enumerate().map(|(position, package)| {
            let recognition = confirmations.get(&position).copied();
            Found::declared(rules, tree, package, recognition, copies[position], os.as_ref())
        });
        let undeclared = recognitions.iter().filter(|it| it.declaration.is_none());
        let fingerprinted = undeclared.map(|it| Found::fingerprinted(rules, tree, it, os.as_ref()));
        let mut packages: Vec<_> = declared.chain(fingerprinted).collect();
        let owners = Owners::assign(&mut packages, tree);
        let mut weighed = Self {
            rules,
            tree,
            is_archive: false,
            os,
            packages,
            problems,
            programs: None,
            bundles: Vec::new(),
            owners,
        };
        weighed.resolve_requirements();
        weighed
    }

    /// The position of the innermost package that has `file`.
    pub fn owner(&self, file: NodeId) -> Option<usize> {
        self.owners.of(file)
    }

    /// Whether the distribution's own package put `file` there, so that its fixes cover the file.
    pub fn is_sheltered(&self, file: NodeId) -> bool {
        containers(&self.packages, self.owner(file)).any(Found::shelters)
    }

    /// Enters a package as the innermost owner of its files, and returns its position.
    pub fn add(&mut self, package: Found, budget: &Budget) -> Result<usize, Exceeded> {
        budget.charge(
            limits::PACKAGE_MEMORY + package.location.len() + size_of_val(&package.files[..]),
        )?;
        let position = self.packages.len();
        self.owners.give(package.files.iter().copied(), position);
        self.packages.push(package);
        Ok(position)
    }

    /// Makes more files those of the package at `position`.
    pub fn give(&mut self, files: Vec<NodeId>, position: usize) {
        self.owners.give(files.iter().copied(), position);
        self.packages[position].files.extend(files);
    }
}

/// The package at `position`, its parent, and so on.
fn containers(packages: &[Found], position: Option<usize>) -> impl Iterator<Item = &Found> {
    let positions = std::iter::successors(position, |&inner| packages[inner].parent);
    positions.take(packages.len()).map(|position| &packages[position])
}
