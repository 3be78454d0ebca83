//! Which packages to look for, and where.

use crate::declared::{Declarations, is_download_cache};
use crate::fingerprint::Rulebook;
use crate::fingerprint::listing::{PackageKey, package_key};
use crate::fingerprint::model::{Model, Proposal};
use crate::layer::{FileTree, Node, NodeId};

/// A package to look for at one install root.
pub struct Candidate {
    pub key: PackageKey,
    pub root: NodeId,
    /// This is the package's folder, if it was installed under another name than its own.
    pub alias: Option<NodeId>,
    /// This is the position of the declaration that names the package at this root.
    pub declaration: Option<usize>,
}

impl Candidate {
    fn place(&self) -> (&PackageKey, NodeId, Option<NodeId>) {
        (&self.key, self.root, self.alias)
    }
}

/// Returns the candidates, sorted by package and root. A declared package is included whatever the
/// submodels say, in order to verify it.
pub fn candidates(
    model: &Model,
    rules: Rulebook,
    proposals: &[Proposal<NodeId>],
    tree: &FileTree<'_>,
    declared: &Declarations,
) -> Vec<Candidate> {
    let is_installed = |root| !tree.node(root).ancestors().any(is_download_cache);
    let proposed = proposals.iter().filter_map(|&Proposal { submodel, label, root }| {
        let key = model.submodel(submodel).packages().get(label)?.clone();
        is_installed(root).then_some(Candidate { key, root, alias: None, declaration: None })
    });
    let named = declared.packages.iter().enumerate().filter_map(|(position, package)| {
        let rules = rules.of(package.release.ecosystem);
        let root = package.root.or_else(|| Some(rules.presumed_root(package, tree)?.id()))?;
        let alias = rules.alias(package, tree.node(root)).map(Node::id);
        let key = package_key(&package.release);
        Some(Candidate { key, root, alias, declaration: Some(position) })
    });
    let mut candidates: Vec<_> = named.chain(proposed).collect();
    // The sort is stable, so a proposal comes after any declaration that makes it needless.
    candidates.sort_by(|a, b| a.place().cmp(&b.place()));
    candidates
        .dedup_by(|later, first| later.declaration.is_none() && later.place() == first.place());
    candidates
}
