//! Checks a package's files against the sizes that its package manager recorded, without a model.

use super::{Role, Rulebook};
use crate::declared::{Declaration, Declarations};
use crate::layer::{FileTree, Node, NodeId};

/// Whether the package may have been patched, because it is a checkout, or a copy that a vendor or
/// a distribution ships inside its own package.
pub fn is_copy(rules: Rulebook, package: &Declaration, declared: &Declarations) -> bool {
    let parent = package.parent.map(|parent| &declared.packages[parent]);
    package.vendored
        || package.root.is_none()
        || parent.is_some_and(|parent| !rules.of(parent.release.ecosystem).nests_installs())
}

/// Returns the source files whose size is not the one that the package manager recorded.
pub fn files_unlike_record(
    rules: Rulebook,
    package: &Declaration,
    tree: &FileTree<'_>,
) -> Vec<NodeId> {
    let is_source =
        |path: &str, role| rules.is_code(path) && matches!(role, Role::Source | Role::Optional);
    misfits(rules, package, tree, is_source)
}

/// Returns the native code whose size is not the recorded one. That contradicts nothing, because
/// image builders strip it.
pub fn builds_unlike_record(
    rules: Rulebook,
    package: &Declaration,
    tree: &FileTree<'_>,
) -> Vec<NodeId> {
    misfits(rules, package, tree, |_, role| role == Role::Built)
}

fn misfits(
    rules: Rulebook,
    package: &Declaration,
    tree: &FileTree<'_>,
    counts: impl Fn(&str, Role) -> bool,
) -> Vec<NodeId> {
    let Some(root) = package.root else { return Vec::new() };
    let ecosystem = package.release.ecosystem;
    let is_counted = |file: &Node<'_>| {
        let path = file.path_below(tree.node(root));
        file.content().is_some()
            && file.is_within(root)
            && !rules.is_written_at_install(ecosystem, &path)
            && counts(&path, Role::of(rules, ecosystem, &path, None))
    };
    let misfits = package.recorded_files(tree).filter_map(|(file, fits)| (!fits).then_some(file));
    misfits.filter(is_counted).map(Node::id).collect()
}
