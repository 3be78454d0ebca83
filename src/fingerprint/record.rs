//! Checks a package against its own record, which needs no model.

use super::{Role, Rulebook};
use crate::declared::{Declaration, Declarations};
use crate::layer::{FileTree, Node, NodeId};

/// Whether the package may have been patched, being no install but a checkout, or a copy that a
/// vendor or a distribution ships inside its own.
pub fn is_copy(rules: Rulebook, package: &Declaration, declared: &Declarations) -> bool {
    let parent = package.parent.map(|parent| &declared.packages[parent]);
    package.vendored
        || package.root.is_none()
        || parent.is_some_and(|parent| !rules.of(parent.release.ecosystem).nests_installs())
}

/// The source files whose size is not the one that the package manager recorded.
pub fn files_unlike_record(
    rules: Rulebook,
    package: &Declaration,
    tree: &FileTree<'_>,
) -> Vec<NodeId> {
    let Some(root) = package.root else { return Vec::new() };
    let ecosystem = package.release.ecosystem;
    // Installers rewrite scripts and bytecode, and builds strip libraries.
    let is_source = |file: &Node<'_>| {
        let path = file.path_below(tree.node(root));
        file.content().is_some()
            && file.is_within(root)
            && rules.is_code(&path)
            && !rules.is_written_at_install(ecosystem, &path)
            && matches!(Role::of(rules, ecosystem, &path, None), Role::Source | Role::Optional)
    };
    let misfits = package.recorded_files(tree).filter_map(|(file, fits)| (!fits).then_some(file));
    misfits.filter(is_source).map(Node::id).collect()
}
