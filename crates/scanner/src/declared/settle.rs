//! Decides, for every ecosystem, which declarations are kept and which contains which.

use std::collections::{HashMap, HashSet};

use super::collector::{Collector, PendingDeclaration};
use super::{Declarations, stale};
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, NodeId};

impl Collector<'_> {
    pub fn settle(mut self) -> Declarations {
        let stays = stale::fold(self.tree, &mut self.entries);
        let entries = retain(self.entries, &stays);
        let stays = entries_to_keep(self.tree, &entries);
        let mut entries = retain(entries, &stays);
        assign_parents(&mut entries);
        let stays: Vec<_> = entries.iter().map(|entry| !is_packaged(entry, &entries)).collect();
        let entries = retain(entries, &stays);
        self.problems.sort_by(|a, b| a.path.cmp(&b.path));
        Declarations {
            os: self.systems.remove(""),
            packages: entries.into_iter().map(|entry| entry.package).collect(),
            problems: self.problems,
        }
    }
}

/// Returns whether to keep each entry. Duplicates are dropped, and deleted metadata is kept only if
/// its package is still there.
fn entries_to_keep(tree: &FileTree<'_>, entries: &[PendingDeclaration]) -> Vec<bool> {
    let place = |entry: &PendingDeclaration| {
        let release = &entry.package.release;
        let (ecosystem, arch) = (release.ecosystem, release.qualifiers.get("arch").cloned());
        // npm installs a package under any alias, so there the folder is the identity.
        let has_aliases = ecosystem == Ecosystem::Npm;
        let root = entry.package.root.filter(|_| !has_aliases)?;
        Some((root, ecosystem, ecosystem.normalize(&release.name), arch))
    };
    // Live metadata goes first, then deleted metadata from the newest back.
    let mut order: Vec<_> = (0..entries.len()).collect();
    order.sort_by_key(|&at| {
        let entry = &entries[at];
        entry.deleted.then(|| std::cmp::Reverse(tree.node(entry.metadata).layer()))
    });

    let mut stays = vec![false; entries.len()];
    let mut taken = vec![false; tree.node_count()];
    let (mut places, mut releases) = (HashSet::new(), HashSet::new());
    for at in order {
        let entry = &entries[at];
        let place = place(entry);
        let superseded = place.as_ref().is_some_and(|place| places.contains(place));
        if entry.deleted && (superseded || !files_remain(tree, entry, &taken)) {
            continue;
        }
        stays[at] = place.is_none_or(|place| {
            places.insert(place.clone());
            releases.insert((place, &entry.package.release.version))
        });
        for file in &entry.package.files {
            taken[file.node.index()] = true;
        }
    }
    stays
}

/// Whether more of a package's files are as its deleted metadata left them than were rewritten or
/// taken over since. Configuration and bytecode prove nothing, as uninstalling leaves them behind.
fn files_remain(tree: &FileTree<'_>, entry: &PendingDeclaration, taken: &[bool]) -> bool {
    let recorded_in = tree.node(entry.metadata).layer();
    let nodes = entry.package.files.iter().filter(|file| !file.editable);
    let (untouched, others): (Vec<_>, Vec<_>) = nodes
        .map(|file| tree.node(file.node))
        .filter(|node| node.content().is_some())
        .filter(|node| node.parent().is_none_or(|folder| folder.name() != "__pycache__"))
        .partition(|node| node.layer() <= recorded_in && !taken[node.id().index()]);
    untouched.len() > others.len() + entry.package.replaced.len()
}

/// Whether the entry is redundant, because a distribution, conda or Bitnami package contains it. A
/// third party's package does not count, as no advisories cover it.
fn is_packaged(entry: &PendingDeclaration, entries: &[PendingDeclaration]) -> bool {
    let parent = entry.package.parent.map(|parent| &entries[parent].package);
    let kind = parent.filter(|it| !it.details.third_party).map(|it| it.release.ecosystem);
    let stands_for_it =
        |kind: Ecosystem| kind.is_os() || matches!(kind, Ecosystem::Conda | Ecosystem::Bitnami);
    entry.unless_packaged && kind.is_some_and(stands_for_it)
}

fn retain(mut entries: Vec<PendingDeclaration>, stays: &[bool]) -> Vec<PendingDeclaration> {
    let mut positions = 0..;
    let moved: Vec<_> =
        stays.iter().map(|stays| stays.then(|| positions.next()).flatten()).collect();
    let mut stays = stays.iter();
    entries.retain(|_| stays.next() == Some(&true));
    for entry in &mut entries {
        entry.package.parent = entry.package.parent.and_then(|parent| moved[parent]);
    }
    entries
}

/// The distribution's own package comes before any nearer parent, since its advisories apply.
fn assign_parents(entries: &mut [PendingDeclaration]) {
    let anchors = entries.iter().flat_map(|entry| [entry.metadata, entry.anchor]);
    let mut owners: HashMap<NodeId, Option<usize>> = anchors.map(|node| (node, None)).collect();
    for (at, entry) in entries.iter().enumerate() {
        for file in &entry.package.files {
            if let Some(owner) = owners.get_mut(&file.node)
                && owner.is_none_or(|other| entry.rank < entries[other].rank)
            {
                *owner = Some(at);
            }
        }
    }
    for at in 0..entries.len() {
        let entry = &entries[at];
        if entry.package.release.ecosystem.is_os() {
            continue;
        }
        let ecosystem = |at: usize| entries[at].package.release.ecosystem;
        let owner_of = |node| owners[&node].filter(|&owner| entries[owner].rank < entry.rank);
        let system = owner_of(entry.metadata).filter(|&owner| ecosystem(owner).is_os());
        let nearest = owner_of(entry.anchor).filter(|&owner| !ecosystem(owner).is_os());
        let own = system
            .filter(|&it| ecosystem(it).covers_contents(entries[it].package.details.third_party));
        entries[at].package.parent = own.or(entry.package.parent).or(nearest).or(system);
    }
}
