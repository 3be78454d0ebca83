//! Whether a package that no metadata names is really there, by a table of cases.

use rustc_hash::FxHashMap;

use super::Recognition;
use crate::declared::Declarations;
use crate::fingerprint::{RootLikelihood, Rulebook};
use crate::inventory::{Ecosystem, Os};
use crate::layer::{FileTree, NodeId};

/// Between releases, the same files rarely grow or shrink by more than this factor.
const MAX_SIZE_RATIO: u64 = 4;
/// A folder in which this many packages are recognised is one that packages are installed into.
const MIN_NEIGHBOURS: usize = 2;

/// The inputs that decide whether an undeclared package is believed.
#[expect(clippy::struct_excessive_bools, reason = "they are the columns of a table")]
#[derive(Clone, Copy)]
struct Hints {
    /// A third of its files have the learned contents.
    contents_agree: bool,
    is_os_package: bool,
    /// The image is of the package's distribution, and has no database that would list it.
    could_be_unlisted: bool,
    place: RootLikelihood,
    /// It was learned by its paths alone, and they are all there.
    has_every_path: bool,
    has_plausible_size: bool,
    has_neighbours: bool,
    /// It has more of the paths than chance explains, and does not lie where a fork would.
    has_many_paths: bool,
}

fn is_credible(hints: Hints) -> bool {
    #[expect(clippy::match_same_arms, reason = "each row is a case of its own")]
    match hints {
        Hints { contents_agree: true, .. } => true,
        Hints { is_os_package: true, could_be_unlisted, .. } => could_be_unlisted,
        Hints { place: RootLikelihood::Usual, .. } => true,
        Hints { has_every_path: true, .. } => true,
        Hints { has_plausible_size: false, .. } => false,
        Hints { place: RootLikelihood::Possible, .. } => true,
        Hints { has_neighbours: true, .. } => true,
        Hints { has_many_paths, .. } => has_many_paths,
    }
}

/// The facts about an image that help to judge a package known only by its paths.
pub struct Surroundings<'a> {
    rules: Rulebook,
    tree: &'a FileTree<'a>,
    os: Option<&'a Os>,
    /// This counts, for each ecosystem and root, the packages that are beyond doubt.
    population: FxHashMap<(Ecosystem, NodeId), usize>,
    has_os_database: bool,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        rules: Rulebook,
        tree: &'a FileTree<'a>,
        declared: &'a Declarations,
        undeclared: &[Recognition],
    ) -> Self {
        let recognised = undeclared
            .iter()
            .filter(|it| it.best().tally.contents_agree() || it.best().tally.has_many_paths())
            .map(|candidate| (candidate.best().release.ecosystem, candidate.root));
        let packages = || declared.packages.iter();
        let recorded = packages().filter_map(|it| Some((it.release.ecosystem, it.root?)));
        let mut population = FxHashMap::default();
        for place in recognised.chain(recorded) {
            *population.entry(place).or_default() += 1;
        }
        let has_os_database =
            packages().any(|it| it.release.ecosystem.is_os() && !it.files.is_empty());
        Self { rules, tree, os: declared.os.as_ref(), population, has_os_database }
    }

    pub fn supports(&self, candidate: &Recognition) -> bool {
        let (best, root) = (candidate.best(), self.tree.node(candidate.root));
        let (ecosystem, tally) = (best.release.ecosystem, &best.tally);
        let (learned, found) = (tally.learned_bytes, tally.found_bytes);
        // A fork keeps its original's file names, and lies inside another package.
        let may_be_a_fork = tally.distinctive + tally.same_size == 0
            && root.ancestors().skip(1).any(|folder| self.rules.is_install_folder(folder.name()));
        is_credible(Hints {
            contents_agree: tally.contents_agree(),
            is_os_package: ecosystem.is_os(),
            could_be_unlisted: !self.has_os_database && !best.is_foreign_to(self.os),
            place: self.rules.of(ecosystem).place(root),
            has_every_path: tally.described == 0 && best.is_complete() && best.files.len() > 1,
            has_plausible_size: learned.max(found)
                <= learned.min(found).saturating_mul(MAX_SIZE_RATIO),
            has_neighbours: self.population.get(&(ecosystem, candidate.root))
                >= Some(&MIN_NEIGHBOURS),
            has_many_paths: tally.has_many_paths() && !may_be_a_fork,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: Hints = Hints {
        contents_agree: false,
        is_os_package: false,
        could_be_unlisted: false,
        place: RootLikelihood::Unusual,
        has_every_path: false,
        has_plausible_size: true,
        has_neighbours: false,
        has_many_paths: false,
    };
    const OS: Hints = Hints { is_os_package: true, place: RootLikelihood::Usual, ..NONE };
    const RESIZED: Hints = Hints { has_plausible_size: false, ..NONE };

    #[test]
    fn each_case_gives_its_answer() {
        for (case, hints, expected) in [
            ("the learned contents", Hints { contents_agree: true, ..OS }, true),
            ("a program that the database does not list", OS, false),
            ("the same without a database", Hints { could_be_unlisted: true, ..OS }, true),
            (
                "where packages are installed",
                Hints { place: RootLikelihood::Usual, ..RESIZED },
                true,
            ),
            ("every path of a bare listing", Hints { has_every_path: true, ..RESIZED }, true),
            ("namesakes of another size", Hints { has_neighbours: true, ..RESIZED }, false),
            ("where packages may be", Hints { place: RootLikelihood::Possible, ..NONE }, true),
            ("among other packages", Hints { has_neighbours: true, ..NONE }, true),
            ("too many paths for chance", Hints { has_many_paths: true, ..NONE }, true),
            ("a few paths anywhere", NONE, false),
        ] {
            assert_eq!(is_credible(hints), expected, "{case}");
        }
    }
}
