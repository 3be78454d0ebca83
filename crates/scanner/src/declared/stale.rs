//! Copying one `site-packages` over another leaves two releases' metadata and one release's files.

use std::collections::HashMap;

use super::OwnedFile;
use super::collector::PendingDeclaration;
use crate::inventory::Ecosystem;
use crate::layer::FileTree;

/// Merges each stale entry into the one whose record fits the files better. Returns whether to keep
/// each entry.
pub fn fold(tree: &FileTree<'_>, entries: &mut [PendingDeclaration]) -> Vec<bool> {
    let mut same_name = HashMap::<_, Vec<usize>>::new();
    for (at, PendingDeclaration { package, deleted, .. }) in entries.iter().enumerate() {
        if package.release.ecosystem == Ecosystem::Pypi && !deleted {
            let name = Ecosystem::Pypi.normalize(&package.release.name);
            same_name.entry((package.root, name)).or_default().push(at);
        }
    }

    let mut stays = vec![true; entries.len()];
    for group in same_name.into_values().filter(|group| group.len() > 1) {
        let recorded =
            group.into_iter().filter_map(|at| Some((size_mismatches(tree, &entries[at])?, at)));
        let recorded: Vec<_> = recorded.collect();
        let Some(&(fewest, current)) = recorded.iter().min() else { continue };
        for (_, at) in recorded.into_iter().filter(|&(count, _)| count > fewest) {
            let Ok([current, stale]) = entries.get_disjoint_mut([current, at]) else { continue };
            let (current, stale) = (&mut current.package, &mut stale.package);
            if !stale.release.has_version_of(&current.release) {
                current.stale_version = stale.release.version.take();
            }
            // Files that only the stale release had are still there, and no other package owns
            // them.
            let leftover = |file: OwnedFile| OwnedFile { recorded_size: None, ..file };
            current.files.extend(stale.files.drain(..).map(leftover));
            stays[at] = false;
        }
    }
    stays
}

/// Counts the files whose size differs from the recorded one. Returns `None` if no size is
/// recorded.
fn size_mismatches(tree: &FileTree<'_>, entry: &PendingDeclaration) -> Option<usize> {
    let files = entry.package.recorded_files(tree);
    files.map(|(_, fits)| usize::from(!fits)).reduce(|sum, one| sum + one)
}
