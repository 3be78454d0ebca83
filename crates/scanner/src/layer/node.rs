//! A handle on one file, folder or link of a [`FileTree`].

use std::fmt;

use super::index::Kind;
use super::tree::{MAX_SYMLINKS, ROOT};
use super::{Content, FileTree};
use crate::inventory::Location;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub(super) tree: &'t FileTree<'t>,
    pub(super) id: NodeId,
}

impl<'t> Node<'t> {
    pub fn id(self) -> NodeId {
        self.id
    }

    pub fn name(self) -> &'t str {
        self.tree.slot(self.id).name
    }

    /// Returns the real path, relative to the image's root.
    pub fn path(self) -> String {
        self.path_below(self.tree.root())
    }

    pub fn location(self) -> Location {
        Location::new(&self.path())
    }

    /// Returns the real path, as a container sees it.
    pub fn absolute_path(self) -> String {
        format!("/{}", self.path())
    }

    /// Returns the path relative to `ancestor`.
    pub fn path_below(self, ancestor: Self) -> String {
        let below = self.ancestors().take_while(|node| node.id != ancestor.id && node.id != ROOT);
        let mut names: Vec<_> = below.map(Node::name).collect();
        names.reverse();
        names.join("/")
    }

    /// Returns the position, from the base, of the layer that put this node here.
    pub fn layer(self) -> usize {
        self.tree.slot(self.id).layer as usize
    }

    /// Returns this node, then the node of a lower layer that it overwrote, and so on.
    pub fn history(self) -> impl Iterator<Item = Self> {
        let earlier =
            |node: &Self| node.tree.overwritten.get(&node.id).map(|&id| node.tree.node(id));
        std::iter::successors(Some(self), earlier)
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != ROOT).then(|| self.tree.node(self.tree.slot(self.id).parent))
    }

    /// Returns this node, its parent, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Returns whether this is `folder` or lies below it.
    pub fn is_within(self, folder: NodeId) -> bool {
        self.ancestors().any(|node| node.id == folder)
    }

    pub fn is_folder(self) -> bool {
        self.tree.slot(self.id).origin.is_none()
    }

    /// Returns `None` unless this is a regular file.
    pub fn content(self) -> Option<Content> {
        match self.tree.entry(self.tree.slot(self.id).origin?).kind {
            Kind::File(content) => Some(content),
            _ => None,
        }
    }

    /// Returns what `extractor` kept of this file, or of the file that this link leads to.
    pub fn extract(self, extractor: &str) -> Option<&'t [u8]> {
        self.tree.extracts_of(self.id).find(|&(id, _)| id == extractor).map(|(_, bytes)| bytes)
    }

    pub fn link_target(self) -> Option<&'t str> {
        self.tree.link_target(self.id)
    }

    /// Returns false if a later layer removed or replaced this node or a folder above it.
    pub fn is_present(self) -> bool {
        self.ancestors().all(|node| {
            let listed = |parent: Self| parent.child(node.name()).is_some_and(|c| c.id == node.id);
            node.parent().is_none_or(listed)
        })
    }

    /// Returns the entry of this folder called `name`, without following it if it is a symlink.
    pub fn child(self, name: &str) -> Option<Self> {
        let id = self.tree.child(self.id, name)?;
        Some(self.tree.node(id))
    }

    /// Returns this folder's entries in order of name.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        let ids = self.tree.children.of(self.id).iter();
        ids.map(move |&id| self.tree.node(id))
    }

    /// Returns everything below this folder, depth first in order of name, following no symlink.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending: Vec<_> = self.children().rev().collect();
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().rev());
            Some(node)
        })
    }

    /// Returns the node at `path` from this folder, with every symlink followed.
    pub fn resolve(self, path: &str) -> Option<Self> {
        let id = self.tree.walk(self.id, path, &mut { MAX_SYMLINKS })?;
        Some(self.tree.node(id))
    }

    /// Works like [`resolve`](Self::resolve), but does not follow a symlink at the end of `path`.
    pub fn lookup(self, path: &str) -> Option<Self> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        match name {
            "" | "." | ".." => self.resolve(path),
            _ => self.resolve(folder)?.child(name),
        }
    }

    /// Returns what a symlink leads to, or the node itself if it is not a symlink.
    pub fn follow(self) -> Option<Self> {
        match self.link_target() {
            Some(target) => self.parent()?.resolve(target),
            None => Some(self),
        }
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "/{}", self.path().escape_debug())
    }
}
