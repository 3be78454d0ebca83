//! The file system that a stack of layers adds up to.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::children::Children;
use super::index::{Entry, Kind, LayerIndex};
use super::limits::Exceeded;
use super::{Budget, Extracted, Node, NodeId};

/// Linux gives up on a path after this many symlinks, which is also how a loop ends.
pub(super) const MAX_SYMLINKS: u32 = 40;
/// Listing one extract costs this much memory, plus two copies of its path.
const BYTES_PER_LISTED_EXTRACT: usize = 200;
pub(super) const ROOT: NodeId = NodeId(0);

/// The layer entry that a node's contents come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    pub layer: u32,
    pub entry: u32,
}

/// The stored data of one node of a [`FileTree`].
#[derive(Debug)]
pub(super) struct Slot<'a> {
    pub parent: NodeId,
    pub name: &'a str,
    /// This layer put the name here. A hard link's contents may come from a lower layer.
    pub layer: u32,
    /// A folder has no origin.
    pub origin: Option<Origin>,
    /// Children with a lower id than this were removed by an opaque whiteout.
    pub oldest_child: NodeId,
}

/// The files of an image's stacked layers. Removed nodes stay in `slots`, detached, so that deleted
/// metadata can still be consulted.
#[derive(Debug)]
pub struct FileTree<'a> {
    pub(super) layers: &'a [LayerIndex],
    pub(super) slots: Vec<Slot<'a>>,
    pub(super) children: Children,
    /// Lists every symlink and hard link that any layer placed.
    pub(super) links: Vec<NodeId>,
    /// Lists every file and link that has an extract, keyed by the extractor's id.
    pub(super) extracted: FxHashMap<&'a str, Vec<NodeId>>,
    pub(super) sparse_files: Vec<NodeId>,
    pub(super) archives: Vec<NodeId>,
    /// Maps a node to the node of a lower layer that it overwrote.
    pub(super) overwritten: FxHashMap<NodeId, NodeId>,
}

impl<'a> FileTree<'a> {
    pub fn root(&self) -> Node<'_> {
        self.node(ROOT)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    /// Returns the node at `path` with every symlink followed, or `None` if it is missing or the
    /// symlinks form a loop.
    pub fn resolve(&self, path: &str) -> Option<Node<'_>> {
        self.root().resolve(path)
    }

    /// Returns the layers from the base upwards.
    pub fn layers(&self) -> &'a [LayerIndex] {
        self.layers
    }

    /// Returns one more than the highest [`NodeId::index`], for sizing tables.
    pub fn node_count(&self) -> usize {
        self.slots.len()
    }

    /// Returns what one extractor kept, in order of path and including links. If a path was written
    /// several times, the last version counts.
    pub fn extracts(
        &self,
        extractor: &str,
        budget: &Budget,
    ) -> Result<Vec<Extracted<'_>>, Exceeded> {
        let mut ids = self.extracted.get(extractor).cloned().unwrap_or_default();
        ids.sort_unstable();
        let mut by_path = BTreeMap::new();
        for node in ids.into_iter().map(|id| self.node(id)) {
            let Some(bytes) = node.extract(extractor) else { continue };
            let (path, deleted) = (node.path(), !node.is_present());
            // A short entry can have a long path.
            budget.keep(0, 2 * path.len() + BYTES_PER_LISTED_EXTRACT)?;
            if !deleted || self.resolve(&path).is_none() {
                by_path.insert(path.clone(), Extracted { path, node, bytes, deleted });
            }
        }
        Ok(by_path.into_values().collect())
    }

    /// Returns each regular file that a layer stores, and whether a container sees it. A file is
    /// listed once, however many hard links name it.
    pub fn stored_files(&self) -> impl Iterator<Item = (Node<'_>, bool)> {
        let mut seen: Vec<_> = self.layers.iter().map(|it| vec![false; it.entries.len()]).collect();
        let present = self.root().descendants().map(|node| (node, true));
        let all = (0..).take(self.slots.len()).map(|id| (self.node(NodeId(id)), false));
        present.chain(all).filter(move |(node, _)| {
            let origin = node.content().and(self.slot(node.id).origin);
            origin.is_some_and(|it| {
                !std::mem::replace(&mut seen[it.layer as usize][it.entry as usize], true)
            })
        })
    }

    /// Returns the sparse files, whose contents no extractor saw.
    pub fn unread_files(&self) -> impl Iterator<Item = Node<'_>> {
        self.sparse_files.iter().map(|&id| self.node(id)).filter(|node| node.is_present())
    }

    /// Returns each archive, with the index of its members.
    pub fn archives(&self) -> impl Iterator<Item = (Node<'_>, &'a LayerIndex)> {
        let present = self.archives.iter().map(|&id| self.node(id)).filter(|it| it.is_present());
        present.filter_map(|node| {
            let Origin { layer, entry } = self.file_behind(node)?;
            Some((node, self.layers[layer as usize].archives.get(&entry)?))
        })
    }

    /// Returns each extract of the node or of its link target, with its extractor's id.
    pub(super) fn extracts_of(&self, id: NodeId) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        let (node, layers) = (self.node(id), self.layers);
        self.file_behind(node).into_iter().flat_map(move |Origin { layer, entry }| {
            let index = &layers[layer as usize];
            index.extracts_of(entry).chain(index.linked.of(entry, move || node.path()))
        })
    }

    pub(super) fn file_behind(&self, node: Node<'_>) -> Option<Origin> {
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

    /// Walks `path` from the folder `start`, following at most `hops` symlinks.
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
