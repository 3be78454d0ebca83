//! Decides which proposed packages are really there, and who owns files that several claim.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Recognition;
use super::credible::Surroundings;
use crate::declared::Declarations;
use crate::fingerprint::Rulebook;
use crate::fingerprint::listing::package_key;
use crate::layer::{FileTree, NodeId};

pub fn accept(
    rules: Rulebook,
    candidates: Vec<Recognition>,
    tree: &FileTree<'_>,
    declared: &Declarations,
) -> Vec<Recognition> {
    let (mut accepted, mut undeclared): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.declaration.is_some());
    drop_linked_duplicates(&mut undeclared, &accepted, tree);
    let surroundings = Surroundings::new(rules, tree, declared, &undeclared);
    undeclared.retain(|candidate| surroundings.supports(candidate));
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
    mark_ambiguous(&mut undeclared);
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
        let extra_files = recognition.extra_files.iter().copied();
        recognition.extra_files = extra_files
            .filter(|&id| !taken.contains(&(root, id)) && !is_declared_elsewhere(id))
            .collect();
    }
    accepted
}

/// One copy of a package may be visible from many roots, as pnpm links it. It is counted once, at
/// the root that really holds it.
fn drop_linked_duplicates(
    undeclared: &mut Vec<Recognition>,
    declared: &[Recognition],
    tree: &FileTree<'_>,
) {
    let first_file = |found: &Recognition| found.best().files.first().copied();
    let is_linked = |found: &Recognition| {
        first_file(found).is_some_and(|file| !tree.node(file).is_within(found.root))
    };
    undeclared.sort_by_cached_key(is_linked);
    let copy = |found: &Recognition| (package_key(&found.best().release), first_file(found));
    let mut seen: FxHashSet<_> = declared.iter().map(copy).collect();
    undeclared.retain(|found| seen.insert(copy(found)));
}

/// Two packages may be the same files under different names, and then neither is certain.
fn mark_ambiguous(best_first: &mut [Recognition]) {
    for equals in best_first.chunk_by_mut(|a, b| a.best().rank() == b.best().rank()) {
        let mut owners = FxHashMap::<_, usize>::default();
        for candidate in &*equals {
            *owners.entry(claims(candidate).next()).or_default() += 1;
        }
        for candidate in equals {
            let first_file = claims(candidate).next();
            candidate.is_ambiguous = owners[&first_file] > 1;
        }
    }
}

fn claims(candidate: &Recognition) -> impl Iterator<Item = (NodeId, NodeId)> {
    candidate.best().files.iter().map(|&file| (candidate.root, file))
}

/// Whether the paths are the package's: enough of its own, and not too many others.
pub fn has_matching_paths(candidate: &Recognition) -> bool {
    let best = candidate.best();
    let essential = best.tally.essential();
    let extra_files = candidate.extra_files.len();
    let is_mostly_there =
        2 * essential.present >= essential.listed && extra_files <= 2 * best.files.len();
    let is_pruned = best.tally.has_many_paths() && 4 * extra_files <= best.files.len();
    essential.present > 0 && (is_mostly_there || is_pruned || best.is_complete())
}

fn is_exact(candidate: &Recognition) -> bool {
    let best = candidate.best();
    !best.release.ecosystem.is_os()
        && best.is_complete()
        && best.tally.distinctive > 0
        && best.tally.unconfirmed() == 0
        && candidate.extra_files.is_empty()
}
