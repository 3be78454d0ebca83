//! Compares the files under an install root with every learned release of a package at once.

use std::num::NonZeroU16;

use super::Recognition;
use super::fit::{Fit, Tally};
use super::folders::{Folders, with_bytecode};
use crate::fingerprint::model::{Catalog, Entry};
use crate::fingerprint::names::{Role, canonical_name, is_changelog, is_code};
use crate::layer::{Content, FileTree, Node, NodeId, version_mark};
use crate::package::Os;

#[derive(Default)]
pub struct Comparison {
    fits: Vec<Fit>,
    exclusive_folders: Vec<NodeId>,
}

pub fn compare<'a, 't>(
    catalogs: impl Iterator<Item = Catalog<'a>>,
    root: Node<'t>,
    folders: &mut Folders<'t>,
) -> Comparison {
    let mut comparison = Comparison::default();
    for catalog in catalogs {
        let places = locate_folders(&catalog, root, folders);
        let exclusive = catalog.folders.iter().zip(&places).filter(|(folder, _)| folder.exclusive);
        comparison.exclusive_folders.extend(exclusive.filter_map(|(_, place)| place.map(Node::id)));
        comparison.fits.extend(fit_releases(catalog, &places, folders));
    }
    comparison
}

impl Comparison {
    /// `None` if the package was never learned.
    pub fn rank(
        mut self,
        tree: &FileTree<'_>,
        root: NodeId,
        declaration: Option<usize>,
        os: Option<&Os>,
    ) -> Option<Recognition> {
        self.fits.sort_by_cached_key(|fit| fit.order(os));
        let known = &mut self.fits.first_mut()?.files;
        known.sort_unstable();
        self.exclusive_folders.sort_unstable();
        self.exclusive_folders.dedup();
        let residents = self.exclusive_folders.iter().flat_map(|&id| with_bytecode(tree.node(id)));
        let code = residents.filter(|node| is_code(node.name()) && !node.is_folder()).map(Node::id);
        let strangers = code.filter(|id| known.binary_search(id).is_err()).collect();
        Some(Recognition { root, declaration, fits: self.fits, is_settled: false, strangers })
    }
}

/// Where each of the catalog's folders is in the image.
fn locate_folders<'t>(
    catalog: &Catalog<'_>,
    root: Node<'t>,
    folders: &mut Folders<'t>,
) -> Vec<Option<Node<'t>>> {
    let mut places = vec![Some(root)];
    for folder in catalog.folders.iter().skip(1) {
        let place = places[folder.parent].and_then(|parent| {
            let of_another_build = || {
                let canonical = canonical_name(folder.name);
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
    catalog: Catalog<'_>,
    places: &[Option<Node<'t>>],
    folders: &mut Folders<'t>,
) -> Vec<Fit> {
    let mut fits: Vec<_> = catalog
        .releases
        .into_iter()
        .map(|learned| Fit {
            release: learned.release,
            source: learned.source,
            licenses: learned.licenses,
            files: Vec::new(),
            differing: Vec::new(),
            manifest_size: None,
            tally: Tally::default(),
        })
        .collect();
    let mark =
        |fit: &Fit| fit.release.version.as_ref().map(|version| version_mark(version.as_bytes()));
    let marks: Vec<_> = fits.iter().map(mark).collect();

    let mut found = Vec::new();
    let is_same_file = |a: &Entry<'_>, b: &Entry<'_>| {
        a.name == b.name || canonical_name(a.name) == canonical_name(b.name)
    };
    for entries in catalog.entries.chunk_by(|a, b| a.folder == b.folder) {
        let place = places[entries[0].folder].map(|folder| folders.view(folder));
        for variants in entries.chunk_by(is_same_file) {
            found.clear();
            if let Some(view) = &place {
                let name = canonical_name(variants[0].name);
                found.extend(view.named(&name).filter(|node| !node.is_folder()));
            }
            for (release, fit) in fits.iter_mut().enumerate() {
                record(
                    fit,
                    marks[release],
                    &variants.iter().filter(|entry| entry.is_in(release)),
                    &found,
                );
            }
        }
    }
    fits
}

/// Records what was `found` under the name of one of the release's files, in any of its builds.
fn record<'a>(
    fit: &mut Fit,
    mark: Option<NonZeroU16>,
    builds: &(impl Iterator<Item = &'a Entry<'a>> + Clone),
    found: &[Node<'_>],
) {
    let Some(entry) = builds.clone().next() else { return };
    let tally = &mut fit.tally;
    let presence = &mut tally.tiers[entry.role.tier()];
    presence.listed += 1;
    presence.present += usize::from(!found.is_empty());
    fit.files.extend(found.iter().map(|node| node.id()));
    let is_named = |node: &Node<'_>| builds.clone().any(|entry| entry.name == node.name());
    tally.same_name += usize::from(entry.role == Role::Built && found.iter().any(is_named));

    let mut described =
        builds.clone().filter(|entry| entry.size.is_some() || entry.crc32.is_some());
    let Some(learned) = described.clone().next() else { return };
    let is_bytecode = |node: &&Node<'_>| node.name() != entry.name && is_code(node.name());
    let mut originals = found
        .iter()
        .filter(|node| !is_bytecode(node))
        .filter_map(|node| Some((node, node.follow()?.content()?)));
    let confirmed = originals
        .clone()
        .map(|(_, content)| content)
        .find(|content| described.clone().any(|entry| matches(entry, content)));

    if entry.role == Role::Metadata {
        tally.confirmed_metadata += usize::from(confirmed.is_some());
        tally.confirmed_changelogs +=
            usize::from(confirmed.is_some() && entry.name.starts_with("changelog.Debian"));
        fit.manifest_size = fit.manifest_size.or(learned.size.filter(|_| entry.name == "METADATA"));
        return;
    }
    tally.described += 1;
    let is_essential = entry.role.tier() == 0;
    let mut agreeing = confirmed;
    let found_bytes = if let Some(content) = confirmed {
        tally.confirmed += 1;
        tally.distinctive += usize::from(content.size > 0 && is_essential);
        tally.programs += usize::from(content.executable || entry.role == Role::Built);
        tally.confirmed_changelogs +=
            usize::from(!fit.release.ecosystem.is_os() && is_changelog(entry.name));
        Some(content.size)
    } else if let Some((node, content)) = originals.next() {
        match entry.role {
            Role::Built => {
                tally.unconfirmed += 1;
                tally.other_builds += 1;
            }
            _ => fit.differing.push(node.id()),
        }
        Some(content.size)
    } else if let Some((node, content)) =
        found.iter().find_map(|node| Some((node, node.content()?)))
    {
        let source_size = content.source_size.map(u64::from);
        let is_same_size = described.any(|entry| entry.size.is_none() || entry.size == source_size);
        if is_same_size || source_size.is_none() || entry.role == Role::Built {
            tally.unconfirmed += 1;
            tally.same_size += usize::from(is_same_size);
            agreeing = Some(content);
        } else {
            fit.differing.push(node.id());
        }
        source_size
    } else {
        None
    };
    tally.stating_version += usize::from(
        mark.is_some() && agreeing.is_some_and(|content| content.stated_version == mark),
    );
    if let Some((learned, found)) =
        learned.size.zip(found_bytes).filter(|_| entry.role == Role::Source)
    {
        tally.learned_bytes = tally.learned_bytes.saturating_add(learned);
        tally.found_bytes = tally.found_bytes.saturating_add(found);
    }
}

fn matches(entry: &Entry<'_>, content: &Content) -> bool {
    entry.size.is_none_or(|size| size == content.size)
        && entry.crc32.is_none_or(|crc| crc == content.crc32)
}
