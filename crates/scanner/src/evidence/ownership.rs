//! Which package each file belongs to, and so which packages lie inside others.

use super::package::DraftPackage;
use crate::inventory::Evidence;
use crate::layer::{FileTree, Node, NodeId};

/// For each node of a tree, the innermost package that has it.
pub struct Owners(Vec<Option<u32>>);

impl Owners {
    /// Finds each file's owner. It also sets each fingerprinted package's parent, which is a
    /// package with an outer install root that owns one of its files.
    pub fn assign(packages: &mut [DraftPackage], tree: &FileTree<'_>) -> Self {
        let depth =
            |root: Option<NodeId>| root.map_or(0, |root| tree.node(root).ancestors().count());
        let mut outermost_first: Vec<_> =
            packages.iter().map(|package| depth(package.root)).enumerate().collect();
        outermost_first.sort_by_key(|&(_, depth)| depth);

        let mut owners = Self(vec![None; tree.node_count()]);
        for (number, _) in outermost_first {
            let package = &packages[number];
            let mut earlier = package.files.iter().filter_map(|&file| owners.of(file));
            let container = earlier.find(|&owner| packages[owner].root != package.root);
            let is_inner =
                package.parent.is_some_and(|it| packages[it].location == package.location);
            let archive = (package.root.is_none() && !is_inner)
                .then(|| tree.resolve(package.location.path()?))
                .flatten();
            owners.give(package.files.iter().copied().chain(archive.map(Node::id)), number);
            if package.evidence == Evidence::Fingerprint {
                packages[number].parent = container;
            }
        }
        owners
    }

    pub fn give(&mut self, files: impl Iterator<Item = NodeId>, owner: usize) {
        files.for_each(|file| self.0[file.index()] = u32::try_from(owner).ok());
    }

    pub fn of(&self, file: NodeId) -> Option<usize> {
        self.0[file.index()].map(|owner| owner as usize)
    }
}
