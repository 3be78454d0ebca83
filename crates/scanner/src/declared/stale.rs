//! Copying one `site-packages` over another leaves two releases' metadata and one release's files.

use std::collections::HashMap;

use super::OwnedFile;
use super::collector::PendingDeclaration;
use crate::inventory::Ecosystem;
use crate::layer::FileTree;

/// Folds each stale entry into the one whose record fits the files better, and says which stay.
pub fn fold(tree: &FileTree<'_>, entries: &mut [PendingDeclaration]) -> Vec<bool> {
    let mut namesakes = HashMap::<_, Vec<usize>>::new();
    for (at, PendingDeclaration { package, deleted, .. }) in entries.iter().enumerate() {
        if package.release.ecosystem == Ecosystem::Pypi && !deleted {
            let name = Ecosystem::Pypi.normalize(&package.release.name);
            namesakes.entry((package.root, name)).or_default().push(at);
        }
    }

    let mut stays = vec![true; entries.len()];
    for group in namesakes.into_values().filter(|group| group.len() > 1) {
        let recorded = group.into_iter().filter_map(|at| Some((misfits(tree, &entries[at])?, at)));
        let recorded: Vec<_> = recorded.collect();
        let Some(&(fewest, current)) = recorded.iter().min() else { continue };
        for (_, at) in recorded.into_iter().filter(|&(misfits, _)| misfits > fewest) {
            let Ok([current, stale]) = entries.get_disjoint_mut([current, at]) else { continue };
            let (current, stale) = (&mut current.package, &mut stale.package);
            if !stale.release.has_version_of(&current.release) {
                current.stale_version = stale.release.version.take();
            }
            // What only the stale release had is still there, and is nobody else's.
            let leftover = |file: OwnedFile| OwnedFile { recorded_size: None, ..file };
            current.files.extend(stale.files.drain(..).map(leftover));
            stays[at] = false;
        }
    }
    stays
}

/// How many files have another size than the entry records. `None` if it records none.
fn misfits(tree: &FileTree<'_>, entry: &PendingDeclaration) -> Option<usize> {
    let files = entry.package.recorded_files(tree);
    files.map(|(_, fits)| usize::from(!fits)).reduce(|sum, one| sum + one)
}
