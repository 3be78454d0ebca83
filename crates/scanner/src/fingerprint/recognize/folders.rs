//! Looks files up by canonical name.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::fingerprint::Rulebook;
use crate::layer::{Node, NodeId};

/// A cache of each folder's entries whose canonical name differs from their own, sorted by it.
/// Hundreds of packages share `usr/bin`, so each folder is read only once.
pub struct Folders<'t> {
    pub rules: Rulebook,
    renamed: FxHashMap<NodeId, Vec<(String, Node<'t>)>>,
}

/// One folder, whose entries can be looked up by canonical name.
pub struct FolderView<'a, 't> {
    folder: Node<'t>,
    renamed: &'a [(String, Node<'t>)],
}

impl<'t> Folders<'t> {
    pub fn new(rules: Rulebook) -> Self {
        Self { rules, renamed: FxHashMap::default() }
    }

    pub fn view(&mut self, folder: Node<'t>) -> FolderView<'_, 't> {
        let renamed = self.renamed.entry(folder.id()).or_insert_with(|| {
            let mut renamed: Vec<_> = self
                .rules
                .with_bytecode(folder)
                .filter_map(|node| match self.rules.canonical_name(node.name()) {
                    Cow::Borrowed(name) if name == node.name() => None,
                    name => Some((name.into_owned(), node)),
                })
                .collect();
            renamed.sort_by(|a, b| a.0.cmp(&b.0));
            renamed
        });
        FolderView { folder, renamed }
    }
}

impl<'t> FolderView<'_, 't> {
    /// Returns the entries with this canonical name. The one with exactly that name comes first.
    pub fn named(&self, canonical: &str) -> impl Iterator<Item = Node<'t>> {
        let first = self.renamed.partition_point(|(name, _)| name.as_str() < canonical);
        let renamed = self.renamed[first..].iter().take_while(move |(name, _)| name == canonical);
        self.folder.child(canonical).into_iter().chain(renamed.map(|&(_, node)| node))
    }
}
