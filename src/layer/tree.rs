//! The file system that a stack of layers adds up to.

use std::collections::{BTreeMap, BTreeSet};

use super::children::Children;
use super::index::{Entry, Kind, LayerIndex};
use super::limits::{Budget, Exceeded};
use super::{Extracted, Extractor, Node, NodeId, UnreadLink};

/// Linux gives up on a path after this many symlinks, which is also how a loop ends.
pub(super) const MAX_SYMLINKS: u32 = 40;
/// What listing one extract costs beside two copies of its path.
const LISTED_BYTES: usize = 200;
pub(super) const ROOT: NodeId = NodeId(0);

/// The layer entry that a node's contents come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    pub layer: u32,
    pub entry: u32,
}

#[derive(Debug)]
pub(super) struct Slot<'a> {
    pub parent: NodeId,
    pub name: &'a str,
    /// The layer that put this name here; a hard link's contents may be older.
    pub layer: u32,
    /// `None` for a folder.
    pub origin: Option<Origin>,
    /// Children made before this node were removed by an opaque whiteout.
    pub oldest_child: NodeId,
}

/// Removed nodes stay in `slots`, detached, so that deleted metadata can still be consulted.
#[derive(Debug)]
pub struct FileTree<'a> {
    pub(super) layers: &'a [LayerIndex],
    pub(super) slots: Vec<Slot<'a>>,
    pub(super) children: Children,
    /// Every symlink, hard link and file with an extract that any layer placed, in order.
    pub(super) notable: Vec<NodeId>,
}

impl<'a> FileTree<'a> {
    pub fn root(&self) -> Node<'_> {
        self.node(ROOT)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    /// The node at `path` with every symlink followed; `None` if it is missing or a loop.
    pub fn resolve(&self, path: &str) -> Option<Node<'_>> {
        self.root().resolve(path)
    }

    /// From the base upwards.
    pub fn layers(&self) -> &'a [LayerIndex] {
        self.layers
    }

    /// One more than the highest [`NodeId::index`], for sizing tables.
    pub fn node_count(&self) -> usize {
        self.slots.len()
    }

    /// What the extractor kept, by path, links included. Of several versions, the last one counts.
    pub fn extracts(&self) -> Vec<Extracted<'_>> {
        let mut by_path = BTreeMap::new();
        for node in self.notable.iter().map(|&id| self.node(id)) {
            let Some(bytes) = self.extract_of(node) else { continue };
            let path = node.path();
            let deleted = !node.is_present();
            if !deleted || self.resolve(&path).is_none() {
                by_path.insert(path.clone(), Extracted { path, node, bytes, deleted });
            }
        }
        by_path.into_values().collect()
    }

    /// Pays for the paths that [`extracts`](Self::extracts) and
    /// [`unread_links`](Self::unread_links) spell out, which a short entry can make long.
    pub fn charge_paths(&self, extractor: &dyn Extractor, budget: &Budget) -> Result<(), Exceeded> {
        for node in self.notable.iter().map(|&id| self.node(id)) {
            let path = node.path();
            if self.extract_of(node).is_some() || extractor.follows_link(&path) {
                budget.keep(0, 2 * path.len() + LISTED_BYTES)?;
            }
        }
        Ok(())
    }

    /// The links that `extractor` wants followed and whose targets it has not seen.
    pub fn unread_links(&self, extractor: &dyn Extractor) -> Vec<UnreadLink> {
        let mut seen = BTreeSet::new();
        let nodes = self.notable.iter().map(|&id| self.node(id));
        let links = nodes.filter_map(|node| {
            let origin = self.file_behind(node)?;
            let index = &self.layers[origin.layer as usize];
            if index.extracts.contains_key(&origin.entry) {
                return None;
            }
            let key = (origin.entry, node.path());
            let wanted = extractor.follows_link(&key.1)
                && node.is_present()
                && !index.linked_extracts.contains_key(&key)
                && seen.insert(node.id);
            wanted.then_some(UnreadLink { layer: origin.layer as usize, entry: key.0, path: key.1 })
        });
        links.collect()
    }

    fn extract_of(&self, node: Node<'_>) -> Option<&'a [u8]> {
        let origin = self.file_behind(node)?;
        let index = &self.layers[origin.layer as usize];
        match index.extracts.get(&origin.entry) {
            Some(bytes) => Some(bytes),
            None if index.linked_extracts.is_empty() => None,
            None => index.linked_extracts.get(&(origin.entry, node.path()))?.as_deref(),
        }
    }

    fn file_behind(&self, node: Node<'_>) -> Option<Origin> {
        let origin = self.slot(node.follow()?.id).origin?;
        matches!(self.entry(origin).kind, Kind::File(_)).then_some(origin)
    }

    pub(super) fn slot(&self, id: NodeId) -> &Slot<'a> {
        &self.slots[id.index()]
    }

    pub(super) fn child(&self, parent: NodeId, name: &str) -> Option<NodeId> {
        self.children.find(&self.slots, parent, name)
    }

    pub(super) fn entry(&self, origin: Origin) -> &'a Entry {
        &self.layers[origin.layer as usize].entries[origin.entry as usize]
    }

    pub(super) fn link_target(&self, id: NodeId) -> Option<&'a str> {
        let origin = self.slot(id).origin?;
        match self.entry(origin).kind {
            Kind::Symlink(target) => Some(self.layers[origin.layer as usize].text(target)),
            _ => None,
        }
    }

    /// Walks `path` from the folder `start`, following every symlink while `hops` last.
    pub(super) fn walk(&self, start: NodeId, path: &str, hops: &mut u32) -> Option<NodeId> {
        let mut current = if path.starts_with('/') { ROOT } else { start };
        for name in path.split('/') {
            current = match name {
                "" | "." => current,
                ".." => self.slot(current).parent,
                _ => {
                    let child = self.child(current, name)?;
                    match self.link_target(child) {
                        None => child,
                        Some(target) => {
                            *hops = hops.checked_sub(1)?;
                            self.walk(current, target, hops)?
                        }
                    }
                }
            };
        }
        Some(current)
    }
}
