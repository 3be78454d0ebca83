//! Decides which proposed packages are really there, and who owns files that several claim.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fit, Recognition};
use crate::declared::Declarations;
use crate::fingerprint::listing::package_key;
use crate::fingerprint::names::is_install_folder;
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, Node, NodeId};

/// This many of a package's paths do not come together by chance, even if most are pruned.
const TELLING_PATHS: usize = 6;
/// Between releases, the same files rarely grow or shrink by more than this factor.
const SIZE_DRIFT: u64 = 4;
/// A folder in which this many packages are recognised is one that packages are installed into.
const NEIGHBOURS: usize = 2;
const PYTHON_ROOTS: [&str; 7] =
    ["site-packages", "dist-packages", "_vendor", "vendor", "vendored", "extern", "packages"];

pub fn accept(
    candidates: Vec<Recognition>,
    tree: &FileTree<'_>,
    declared: &Declarations,
) -> Vec<Recognition> {
    let (mut accepted, mut undeclared): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.declaration.is_some());
    undeclared.retain(has_the_shape);
    drop_second_views(&mut undeclared, &accepted, tree);
    let surroundings = Surroundings::new(&undeclared, tree, declared);
    undeclared.retain(|candidate| surroundings.make_credible(candidate));
    undeclared.sort_by_cached_key(|candidate| {
        let (best, essential) = (candidate.best(), candidate.best().tally.essential());
        let is_native = best.is_built_for(declared.os.as_ref());
        (Reverse(best.rank()), !is_native, essential.listed - essential.present)
    });

    // Files are contested only within a root: a copy vendored further down is its parent's too.
    let contested: FxHashSet<_> = undeclared.iter().map(|candidate| candidate.root).collect();
    let mut declared_files = FxHashSet::default();
    for declaration in &declared.packages {
        if let Some(root) = declaration.root.filter(|root| contested.contains(root)) {
            declared_files.extend(declaration.files.iter().map(|file| (root, file.node)));
        }
    }
    let mut taken = FxHashSet::default();
    // An alias may be a forged name, over the files of the package that its folder is named for.
    for candidate in accepted.iter().filter(|it| contested.contains(&it.root) && !it.is_aliased) {
        taken.extend(claims(candidate));
    }
    mark_doubles(&mut undeclared);
    for candidate in undeclared {
        let is_mostly_in = |files: &FxHashSet<_>| {
            2 * claims(&candidate).filter(|claim| files.contains(claim)).count()
                > candidate.best().files.len()
        };
        // Metadata under another name cannot hide a release whose files are all exactly there.
        if !is_mostly_in(&taken) && (!is_mostly_in(&declared_files) || is_exact(&candidate)) {
            taken.extend(claims(&candidate));
            accepted.push(candidate);
        }
    }
    for recognition in &mut accepted {
        let root = recognition.root;
        let is_declared_elsewhere =
            |id| recognition.declaration.is_none() && declared_files.contains(&(root, id));
        let strangers = recognition.strangers.iter().copied();
        recognition.strangers = strangers
            .filter(|&id| !taken.contains(&(root, id)) && !is_declared_elsewhere(id))
            .collect();
    }
    accepted
}

/// One copy of a package may show from many roots, as pnpm links it. It counts once, where it lies.
fn drop_second_views(
    undeclared: &mut Vec<Recognition>,
    declared: &[Recognition],
    tree: &FileTree<'_>,
) {
    let first_file = |found: &Recognition| found.best().files.first().copied();
    let is_linked = |found: &Recognition| {
        let is_root = |folder: Node<'_>| folder.id() == found.root;
        first_file(found).is_some_and(|file| !tree.node(file).ancestors().any(is_root))
    };
    undeclared.sort_by_cached_key(is_linked);
    let copy = |found: &Recognition| (package_key(&found.best().release), first_file(found));
    let mut seen: FxHashSet<_> = declared.iter().map(copy).collect();
    undeclared.retain(|found| seen.insert(copy(found)));
}

/// Two packages may be the same files under different names, and then neither is certain.
fn mark_doubles(best_first: &mut [Recognition]) {
    for equals in best_first.chunk_by_mut(|a, b| a.best().rank() == b.best().rank()) {
        let mut owners = FxHashMap::<_, usize>::default();
        for candidate in &*equals {
            *owners.entry(claims(candidate).next()).or_default() += 1;
        }
        for candidate in equals {
            let first_file = claims(candidate).next();
            candidate.has_double = owners[&first_file] > 1;
        }
    }
}

fn claims(candidate: &Recognition) -> impl Iterator<Item = (NodeId, NodeId)> {
    candidate.best().files.iter().map(|&file| (candidate.root, file))
}

/// Whether the paths are the package's: enough of its own, and not too many others.
fn has_the_shape(candidate: &Recognition) -> bool {
    let best = candidate.best();
    let essential = best.tally.essential();
    let strangers = candidate.strangers.len();
    let is_mostly_there =
        2 * essential.present >= essential.listed && strangers <= 2 * best.files.len();
    let is_pruned = essential.present >= TELLING_PATHS && 4 * strangers <= best.files.len();
    essential.present > 0 && (is_mostly_there || is_pruned || is_whole(best))
}

fn is_whole(fit: &Fit) -> bool {
    let essential = fit.tally.essential();
    essential.present == essential.listed && fit.differing.is_empty()
}

fn is_exact(candidate: &Recognition) -> bool {
    let best = candidate.best();
    !best.release.ecosystem.is_os()
        && is_whole(best)
        && best.tally.distinctive > 0
        && best.tally.unconfirmed() == 0
        && candidate.strangers.is_empty()
}

/// Whether enough of the contents agree that no matter of place is in doubt.
fn is_evident(fit: &Fit) -> bool {
    let agreeing = fit.tally.distinctive + fit.tally.same_size;
    agreeing > 0 && 3 * agreeing >= fit.tally.essential().present
}

fn has_plausible_size(fit: &Fit) -> bool {
    let (learned, found) = (fit.tally.learned_bytes, fit.tally.found_bytes);
    learned.max(found) <= learned.min(found).saturating_mul(SIZE_DRIFT)
}

/// What the rest of the image says of a package that only its paths speak for.
struct Surroundings<'a> {
    tree: &'a FileTree<'a>,
    declared: &'a Declarations,
    /// How many packages of an ecosystem are beyond doubt at a root.
    population: FxHashMap<(Ecosystem, NodeId), usize>,
    has_os_database: bool,
}

impl<'a> Surroundings<'a> {
    fn new(undeclared: &[Recognition], tree: &'a FileTree<'a>, declared: &'a Declarations) -> Self {
        let telling = |fit: &Fit| is_evident(fit) || fit.tally.essential().present >= TELLING_PATHS;
        let recognised = undeclared.iter().filter(|candidate| telling(candidate.best()));
        let recognised =
            recognised.map(|candidate| (candidate.best().release.ecosystem, candidate.root));
        let recorded = declared
            .packages
            .iter()
            .filter_map(|package| Some((package.release.ecosystem, package.root?)));
        let mut population = FxHashMap::default();
        for place in recognised.chain(recorded) {
            *population.entry(place).or_default() += 1;
        }
        let mut os_packages =
            declared.packages.iter().filter(|package| package.release.ecosystem.is_os());
        let has_os_database = os_packages.any(|package| !package.files.is_empty());
        Self { tree, declared, population, has_os_database }
    }

    fn make_credible(&self, candidate: &Recognition) -> bool {
        let best = candidate.best();
        let ecosystem = best.release.ecosystem;
        if is_evident(best) {
            return true;
        }
        if ecosystem.is_os() {
            // `/usr/bin/curl` is a Debian package only in Debian, and only if dpkg cannot be asked.
            return !self.has_os_database && !best.is_foreign_to(self.declared.os.as_ref());
        }
        let root = self.tree.node(candidate.root);
        let is_conventional = match ecosystem {
            Ecosystem::Npm => root.name() == "node_modules",
            Ecosystem::Pypi => PYTHON_ROOTS.contains(&root.name()),
            _ => root.parent().is_none(),
        };
        let has_neighbours = self.population.get(&(ecosystem, candidate.root)) >= Some(&NEIGHBOURS);
        // A fork keeps its original's file names, as `ruamel/yaml` does PyYAML's.
        let may_be_a_fork = root.ancestors().skip(1).any(|folder| is_install_folder(folder.name()))
            && best.tally.distinctive + best.tally.same_size == 0;
        let is_telling = best.tally.essential().present >= TELLING_PATHS && !may_be_a_fork;
        let is_as_listed = best.tally.described == 0 && is_whole(best) && best.files.len() > 1;
        let is_installed_here = is_conventional && root.name() != "packages";
        is_installed_here
            || is_as_listed
            || (has_plausible_size(best) && (is_conventional || has_neighbours || is_telling))
    }
}
