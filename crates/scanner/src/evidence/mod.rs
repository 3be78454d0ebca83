//! Combines what metadata declares with what the files show, into one list of packages.

mod archives;
mod coverage;
mod dependencies;
mod finder;
mod judgement;
mod ownership;
mod package;
mod publish;

use rustc_hash::FxHashMap;

pub use self::finder::{Discoveries, Finder, Phase, Search};
use self::ownership::Owners;
pub use self::package::DraftPackage;
pub use self::publish::PackageFiles;
use crate::declared::Declarations;
use crate::fingerprint::{Recognition, Rulebook, is_copy};
use crate::inventory::{Os, Problem};
use crate::layer::{FileTree, NodeId};

/// An inventory in progress: the packages of one tree, each still linked to its files.
pub struct Draft<'t> {
    rules: Rulebook,
    pub tree: &'t FileTree<'t>,
    /// Whether the tree holds an archive's members.
    pub is_archive: bool,
    pub os: Option<Os>,
    /// Declared packages come first, at the same positions as their declarations.
    packages: Vec<DraftPackage>,
    problems: Vec<Problem>,
    /// This lists every compiled program and library, once a finder has looked for them.
    programs: Option<Vec<NodeId>>,
    /// These bundles name only some of their packages. The flag says whether that is a gap.
    bundles: Vec<(NodeId, bool)>,
    owners: Owners,
}

impl<'t> Draft<'t> {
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
            DraftPackage::declared(rules, tree, package, recognition, copies[position], os.as_ref())
        });
        let undeclared = recognitions.iter().filter(|it| it.declaration.is_none());
        let fingerprinted =
            undeclared.map(|it| DraftPackage::fingerprinted(rules, tree, it, os.as_ref()));
        let mut packages: Vec<_> = declared.chain(fingerprinted).collect();
        let owners = Owners::assign(&mut packages, tree);
        let mut draft = Self {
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
        draft.resolve_requirements();
        draft
    }

    /// Returns the position of the innermost package that has `file`.
    fn owner(&self, file: NodeId) -> Option<usize> {
        self.owners.of(file)
    }

    /// Adds what a finder has found.
    pub fn apply(&mut self, discoveries: Discoveries) {
        let Discoveries { first_new, added, revised, owners, problems, programs, bundles } =
            discoveries;
        // Another finder of the same phase may have added packages since this one looked.
        let shift = self.packages.len() - first_new;
        let moved = |position| if position < first_new { position } else { position + shift };
        let relinked =
            |package: DraftPackage| DraftPackage { parent: package.parent.map(moved), ..package };
        for (position, package) in revised {
            self.packages[position] = relinked(package);
        }
        self.packages.extend(added.into_iter().map(relinked));
        for (file, owner) in owners {
            self.owners.give(std::iter::once(file), moved(owner));
        }
        self.problems.extend(problems);
        self.programs = programs.or(self.programs.take());
        self.bundles.extend(bundles);
    }
}

/// Whether the package at `position`, or one around it, is the distribution's own. The
/// distribution's advisories then cover whatever lies inside.
fn is_within_os_package<'p>(
    position: Option<usize>,
    count: usize,
    package: impl Fn(usize) -> &'p DraftPackage,
) -> bool {
    let containers = std::iter::successors(position.map(&package), |it| it.parent.map(&package));
    // No chain is longer than the list, so the bound only ends a cycle.
    containers.take(count).any(|it| it.release.ecosystem.covers_contents(it.details.third_party))
}
