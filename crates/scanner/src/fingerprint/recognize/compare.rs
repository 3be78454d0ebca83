//! Compares the files under an install root with every learned release of a package at once.

use itertools::Itertools;

use super::Recognition;
use super::candidates::Candidate;
use super::file::ImageFile;
use super::fit::{Fit, Tally};
use super::folders::Folders;
use crate::fingerprint::Rulebook;
use crate::fingerprint::listing::VENDORED;
use crate::fingerprint::model::Catalog;
use crate::fingerprint::names::is_changelog;
use crate::inventory::Os;
use crate::layer::{FileTree, Node, NodeId};

/// How each learned release of one package fits the files at one root, before ranking.
#[derive(Default)]
pub struct Comparison {
    fits: Vec<Fit>,
    exclusive_folders: Vec<NodeId>,
}

pub fn compare<'t>(
    catalogs: &[Catalog<'_>],
    candidate: &Candidate,
    tree: &'t FileTree<'_>,
    folders: &mut Folders<'t>,
) -> Comparison {
    let (root, alias) = (tree.node(candidate.root), candidate.alias.map(|id| tree.node(id)));
    let mut comparison = Comparison::default();
    for catalog in catalogs {
        let places = locate_folders(catalog, root, alias, folders);
        let exclusive = catalog.folders.iter().zip(&places).filter(|(folder, _)| folder.exclusive);
        comparison.exclusive_folders.extend(exclusive.filter_map(|(_, place)| place.map(Node::id)));
        comparison.fits.extend(fit_releases(catalog, &places, folders));
    }
    comparison
}

impl Comparison {
    /// Sorts the releases, best first. Returns `None` if the package was never learned.
    pub fn rank(
        mut self,
        rules: Rulebook,
        candidate: &Candidate,
        tree: &FileTree<'_>,
        os: Option<&Os>,
    ) -> Option<Recognition> {
        // A build generates data files along with its native code.
        for fit in self.fits.iter_mut().filter(|fit| fit.tally.other_builds > 0) {
            fit.differing.retain(|&id| rules.is_code(tree.node(id).name()));
        }
        self.fits.sort_by_cached_key(|fit| fit.order(os));
        let known = &mut self.fits.first_mut()?.files;
        known.sort_unstable();
        self.exclusive_folders.sort_unstable();
        self.exclusive_folders.dedup();
        let residents =
            self.exclusive_folders.iter().flat_map(|&id| rules.with_bytecode(tree.node(id)));
        let code = residents
            .filter(|node| {
                (rules.is_code(node.name()) || is_changelog(rules, node.name()))
                    && !node.is_folder()
            })
            .map(Node::id);
        let extra_files = code.filter(|id| known.binary_search(id).is_err()).collect();
        Some(Recognition {
            root: candidate.root,
            declaration: candidate.declaration,
            fits: self.fits,
            is_settled: false,
            is_aliased: candidate.alias.is_some(),
            is_ambiguous: false,
            extra_files,
        })
    }
}

/// Finds each of the catalog's folders in the image. `alias` replaces the package's own folder.
fn locate_folders<'t>(
    catalog: &Catalog<'_>,
    root: Node<'t>,
    alias: Option<Node<'t>>,
    folders: &mut Folders<'t>,
) -> Vec<Option<Node<'t>>> {
    let mut places = vec![Some(root)];
    for folder in catalog.folders.iter().skip(1) {
        let is_outermost = folder.exclusive && !catalog.folders[folder.parent].exclusive;
        if is_outermost && alias.is_some() {
            places.push(alias);
            continue;
        }
        let place = places[folder.parent].and_then(|parent| {
            let of_another_build = || {
                let canonical = folders.rules.canonical_name(folder.name);
                (canonical != folder.name).then(|| folders.view(parent).named(&canonical).next())?
            };
            let child = parent.child(folder.name).or_else(of_another_build);
            child?.follow().filter(|node| node.is_folder())
        });
        places.push(place);
    }
    places
}

fn fit_releases<'t>(
    catalog: &Catalog<'_>,
    places: &[Option<Node<'t>>],
    folders: &mut Folders<'t>,
) -> Vec<Fit> {
    let mut fits: Vec<_> = catalog
        .releases
        .iter()
        .cloned()
        .map(|mut release| Fit {
            is_vendored: release.qualifiers.remove(VENDORED).is_some(),
            release,
            files: Vec::new(),
            differing: Vec::new(),
            manifest_size: None,
            tally: Tally::default(),
        })
        .collect();

    let rules = folders.rules;
    let (mut found, mut variants, mut builds) = (Vec::new(), Vec::new(), Vec::new());
    for entries in catalog.entries.chunk_by(|a, b| a.folder == b.folder) {
        let place = places[entries[0].folder].map(|folder| folders.view(folder));
        let mut named = entries.iter().map(|it| (rules.canonical_name(it.name), it)).peekable();
        while let Some((name, first)) = named.next() {
            variants.clear();
            variants.push(first);
            variants
                .extend(named.peeking_take_while(|(other, _)| *other == name).map(|(_, it)| it));
            found.clear();
            if let Some(view) = &place {
                let files = view.named(&name).filter(|node| !node.is_folder());
                found.extend(files.map(|file| ImageFile::new(rules, file)));
            }
            for (release, fit) in fits.iter_mut().enumerate() {
                builds.clear();
                builds.extend(variants.iter().copied().filter(|entry| entry.is_in(release)));
                fit.record(rules, &builds, &found);
            }
        }
    }
    fits
}
