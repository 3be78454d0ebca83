//! Which packages to look for, and where.

use crate::declared::{Declaration, Declarations, is_download_cache};
use crate::fingerprint::listing::{PackageKey, package_key};
use crate::fingerprint::model::{Model, Proposal};
use crate::layer::{FileTree, Node, NodeId};

pub struct Candidate {
    pub key: PackageKey,
    pub root: NodeId,
    /// The package's folder, if npm installed it under another name than its own.
    pub alias: Option<NodeId>,
    /// The position of the declaration that names the package there.
    pub declaration: Option<usize>,
}

impl Candidate {
    fn place(&self) -> (&PackageKey, NodeId, Option<NodeId>) {
        (&self.key, self.root, self.alias)
    }
}

/// In order. A declared package is compared whatever the submodels say, in order to verify it.
pub fn candidates(
    model: &Model,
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
        let root = package.root.or_else(|| presumed_root(package, tree))?;
        let (key, alias) = (package_key(&package.release), alias(package, tree.node(root)));
        Some(Candidate { key, root, alias, declaration: Some(position) })
    });
    let mut candidates: Vec<_> = named.chain(proposed).collect();
    // The sort is stable, so a proposal comes after any declaration that makes it needless.
    candidates.sort_by(|a, b| a.place().cmp(&b.place()));
    candidates
        .dedup_by(|later, first| later.declaration.is_none() && later.place() == first.place());
    candidates
}

/// Where an npm package outside `node_modules` would be found by its files, as Debian's are.
fn presumed_root(declaration: &Declaration, tree: &FileTree<'_>) -> Option<NodeId> {
    let below = format!("/{}/package.json", declaration.release.name);
    Some(tree.resolve(declaration.location.strip_suffix(&below)?)?.id())
}

/// The folder of its own name may well hold another release of the package.
fn alias(declaration: &Declaration, root: Node<'_>) -> Option<NodeId> {
    let folder = root.resolve(declaration.location.strip_suffix("/package.json")?)?.id();
    (root.resolve(&declaration.release.name).map(Node::id) != Some(folder)).then_some(folder)
}
