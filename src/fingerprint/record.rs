//! Checks a package against its own record, which needs no model.

use super::names::{Role, is_code};
use crate::declared::{Declaration, Declarations};
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, NodeId};

/// Whether the package may have been patched, being no install but a checkout, or a copy that a
/// vendor or a distribution ships inside its own.
pub fn is_copy(package: &Declaration, declared: &Declarations) -> bool {
    let parent = package.parent.map(|parent| &declared.packages[parent]);
    package.vendored
        || package.root.is_none()
        || parent.is_some_and(|parent| parent.release.ecosystem != Ecosystem::Npm)
}

/// The source files whose size is not the one that the package manager recorded.
pub fn files_unlike_record(package: &Declaration, tree: &FileTree<'_>) -> Vec<NodeId> {
    let Some(root) = package.root.map(|root| tree.node(root)) else { return Vec::new() };
    let ecosystem = package.release.ecosystem;
    let differing = package.files.iter().filter(|file| {
        let node = tree.node(file.node);
        let sizes = file.recorded_size.zip(node.content().map(|content| content.size));
        if file.editable || sizes.is_none_or(|(recorded, found)| recorded == found) {
            return false;
        }
        // Installers rewrite scripts and bytecode, and builds strip libraries.
        let is_inside = node.ancestors().any(|folder| folder.id() == root.id());
        let path = node.path_below(root);
        is_inside
            && is_code(&path)
            && path.strip_suffix(".pyc").is_none()
            && !path.starts_with("bin/")
            && matches!(Role::of(ecosystem, &path, None), Role::Source | Role::Optional)
    });
    differing.map(|file| file.node).collect()
}
