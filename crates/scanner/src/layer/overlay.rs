//! Stacks layers as a container runtime does.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use super::children::Children;
use super::index::{Kind, LayerIndex, position};
use super::limits::{self, Exceeded};
use super::tree::{MAX_SYMLINKS, Origin, ROOT, Slot};
use super::{Budget, FileTree, NodeId};

impl<'a> FileTree<'a> {
    /// `layers` go from the base upwards.
    pub fn overlay(layers: &'a [LayerIndex]) -> Result<Self, Exceeded> {
        let budget = Budget::default();
        layers.iter().try_for_each(|layer| layer.charge_to(&budget))?;
        Self::overlay_within(layers, &budget)
    }

    /// The caller has charged `budget` for the layers. This charges it for the parent folders that
    /// have no entry of their own.
    pub fn overlay_within(layers: &'a [LayerIndex], budget: &Budget) -> Result<Self, Exceeded> {
        let entries: usize = layers.iter().map(|layer| layer.entries.len()).sum();
        let expected = entries + entries / 8 + 1;
        let mut slots = Vec::with_capacity(expected);
        slots.push(Slot { parent: ROOT, name: "", layer: 0, origin: None, oldest_child: ROOT });
        let children = Children::with_capacity(entries);
        let (links, extracted, sparse_files, archives, overwritten) = Default::default();
        let mut tree =
            Self { layers, slots, children, links, extracted, sparse_files, archives, overwritten };
        for (layer, index) in (0..).zip(layers) {
            let lower_targets = tree.hard_link_targets(index);
            // Whiteouts hide only what lower layers made, wherever they come in their own layer.
            tree.apply_whiteouts(index);
            tree.add_entries(layer, index, &lower_targets, budget)?;
        }
        tree.children.arrange(&tree.slots);
        tree.note_linked_extracts();
        Ok(tree)
    }

    /// Lists each link under every extractor that kept something of the link's target.
    fn note_linked_extracts(&mut self) {
        for link in self.links.clone() {
            let extracts: Vec<_> = self.extracts_of(link).collect();
            for (extractor, _) in extracts {
                self.extracted.entry(extractor).or_default().push(link);
            }
        }
    }

    /// Finds each hard link's target in the lower layers, keyed by the link's entry. This runs
    /// before the whiteouts, because a layer may link to a lower layer's file and then remove the
    /// old name.
    fn hard_link_targets(&self, index: &LayerIndex) -> HashMap<u32, Origin> {
        let targets = (0..).zip(&index.entries).filter_map(|(number, entry)| match entry.kind {
            Kind::HardLink(target) => Some((number, self.origin_at(index.text(target))?)),
            _ => None,
        });
        targets.collect()
    }

    fn origin_at(&self, path: &str) -> Option<Origin> {
        self.slot(self.root().lookup(path)?.id).origin
    }

    fn apply_whiteouts(&mut self, index: &LayerIndex) {
        for entry in &index.entries {
            if !matches!(entry.kind, Kind::Whiteout | Kind::Opaque) {
                continue;
            }
            let path = index.text(index.folders[entry.folder as usize]);
            let Some(folder) = self.resolve(path).map(|folder| folder.id) else { continue };
            if entry.kind == Kind::Opaque {
                self.slots[folder.index()].oldest_child = self.next_id();
            } else {
                self.children.remove(&self.slots, folder, index.text(entry.name));
            }
        }
    }

    fn add_entries(
        &mut self,
        layer: u32,
        index: &'a LayerIndex,
        lower_targets: &HashMap<u32, Origin>,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        let mut known_folders = FxHashMap::default();
        let mut last_folder = None;
        let mut extracted = index.extracted_entries().peekable();
        for (number, entry) in (0..).zip(&index.entries) {
            let own = Origin { layer, entry: number };
            let origin = match entry.kind {
                Kind::Whiteout | Kind::Opaque => continue,
                Kind::Directory => None,
                Kind::File(_) | Kind::Symlink(_) | Kind::Sparse | Kind::Special => Some(own),
                Kind::HardLink(target) => {
                    let target = self.origin_at(index.text(target));
                    target.or_else(|| lower_targets.get(&number).copied()).or(Some(own))
                }
            };
            let nodes_before = self.slots.len();
            let parent = match last_folder {
                Some((folder, parent)) if folder == entry.folder => parent,
                _ => *known_folders.entry(entry.folder).or_insert_with(|| {
                    let path = index.text(index.folders[entry.folder as usize]);
                    self.make_folders(ROOT, path, layer, &mut { MAX_SYMLINKS })
                }),
            };
            last_folder = Some((entry.folder, parent));
            if self.slots.len() > nodes_before {
                budget.keep(self.slots.len() - nodes_before, 0)?;
            }
            // A path through a symlink loop leads nowhere that a container could read.
            let Some(parent) = parent else { continue };

            let name = index.text(entry.name);
            if origin.is_none() && self.node(parent).child(name).is_some_and(super::Node::is_folder)
            {
                continue;
            }
            let (id, replaced) = self.attach(parent, name, layer, origin);
            if let Some(old) = replaced {
                // Only nodes of lower layers are recorded, so a history has one node a layer at
                // most.
                let is_lower = self.slot(old).layer < layer;
                let lower = if is_lower { Some(old) } else { self.overwritten.remove(&old) };
                self.overwritten.extend(lower.map(|lower| (id, lower)));
            }
            match entry.kind {
                Kind::Symlink(_) | Kind::HardLink(_) => self.links.push(id),
                Kind::Sparse => self.sparse_files.push(id),
                _ if index.archives.contains_key(&number) => self.archives.push(id),
                _ => {}
            }
            while let Some((entry, extractor)) = extracted.next_if(|&(entry, _)| entry <= number) {
                self.extracted
                    .entry(extractor)
                    .or_default()
                    .extend((entry == number).then_some(id));
            }
            let changes_paths = |node| self.node(node).content().is_none();
            if replaced.is_some_and(|old| changes_paths(old) || changes_paths(id)) {
                known_folders = FxHashMap::default();
                last_folder = None;
            }
        }
        Ok(())
    }

    /// Works like `mkdir -p`, except that a dangling symlink's target is made too, and a file in
    /// the way is hidden, as overlayfs hides it.
    fn make_folders(
        &mut self,
        start: NodeId,
        path: &'a str,
        layer: u32,
        hops: &mut u32,
    ) -> Option<NodeId> {
        let mut current = if path.starts_with('/') { ROOT } else { start };
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            current = match self.child(current, name) {
                _ if name == ".." => self.slot(current).parent,
                Some(child) if self.node(child).is_folder() => child,
                Some(child) if let Some(target) = self.link_target(child) => {
                    *hops = hops.checked_sub(1)?;
                    self.make_folders(current, target, layer, hops)?
                }
                _ if self.is_too_deep(current) => return None,
                _ => self.attach(current, name, layer, None).0,
            };
        }
        Some(current)
    }

    /// The limits on a plain path also apply to the folders that are made through symlinks.
    fn is_too_deep(&self, folder: NodeId) -> bool {
        let lengths = self.node(folder).ancestors().map(|node| node.name().len());
        let (depth, bytes) = lengths.fold((0, 0), |(depth, bytes), name| (depth + 1, bytes + name));
        depth > limits::MAX_PATH_DEPTH || bytes > limits::MAX_PATH_BYTES
    }

    /// Returns the new node and the one that it replaced.
    fn attach(
        &mut self,
        parent: NodeId,
        name: &'a str,
        layer: u32,
        origin: Option<Origin>,
    ) -> (NodeId, Option<NodeId>) {
        let id = self.next_id();
        self.slots.push(Slot { parent, name, layer, origin, oldest_child: id });
        (id, self.children.insert(&self.slots, id))
    }

    fn next_id(&self) -> NodeId {
        NodeId(position(self.slots.len()))
    }
}
