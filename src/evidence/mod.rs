//! Weighs what metadata declares against what the files show.

mod coverage;
mod found;
mod ownership;
mod publish;
mod verdict;

use rustc_hash::FxHashMap;

pub use self::found::Found;
use self::ownership::Owners;
use crate::declared::Declarations;
use crate::fingerprint::{Recognition, Rulebook, is_copy};
use crate::inventory::{Os, Problem};
use crate::layer::FileTree;

/// The packages of one tree, while they still know their files.
pub struct Weighed<'t> {
    rules: Rulebook,
    tree: &'t FileTree<'t>,
    pub os: Option<Os>,
    /// The declared ones first, at their declarations' positions.
    pub packages: Vec<Found>,
    problems: Vec<Problem>,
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
        let libraries = (packages.iter().enumerate())
            .flat_map(|(position, package)| package.bundled_libraries(rules, tree, position));
        packages.extend(libraries.collect::<Vec<_>>());
        Self { rules, tree, os, packages, problems, owners }
    }
}
