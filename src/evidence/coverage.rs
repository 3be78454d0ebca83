//! Says what is not known: the files that no package accounts for.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::found::{Found, absolute};
use super::ownership::Owners;
use crate::fingerprint::{BYTECODE_FOLDER, canonical_name, is_code, is_install_folder};
use crate::inventory::{Coverage, Ecosystem, UnrecognizedFolder};
use crate::layer::{FileTree, Node, NodeId};

const NAMED_FOLDERS: usize = 10;

#[derive(Debug, Clone, Copy, Default)]
struct Counts {
    files: u32,
    unaccounted: u32,
    has_unaccounted_code: bool,
}

pub fn measure(tree: &FileTree<'_>, packages: &[Found], owners: &Owners) -> Coverage {
    let languages = packages
        .iter()
        .filter(|package| matches!(package.release.ecosystem, Ecosystem::Pypi | Ecosystem::Npm));
    let roots: FxHashSet<_> = languages.filter_map(|package| package.root).collect();
    let mut unrecognized = Vec::new();
    let total = count(tree.root(), owners, &mut |folder, counts| {
        let is_mostly_unknown =
            counts.has_unaccounted_code && counts.unaccounted > counts.files / 2;
        if is_mostly_unknown && is_placed_like_a_package(folder, &roots) {
            unrecognized.push((folder.id(), counts.unaccounted));
        }
    });
    unrecognized.sort_by_key(|&(_, files)| Reverse(files));
    let named = unrecognized.into_iter().take(NAMED_FOLDERS);
    let unrecognized =
        named.map(|(id, files)| UnrecognizedFolder { path: absolute(tree.node(id)), files });
    Coverage {
        files: total.files,
        unaccounted_files: total.unaccounted,
        unrecognized: unrecognized.collect(),
        ..Coverage::default()
    }
}

/// Tells `visit` of every folder. The limit on a path's depth bounds the recursion.
fn count<'t>(
    folder: Node<'t>,
    owners: &Owners,
    visit: &mut impl FnMut(Node<'t>, Counts),
) -> Counts {
    let mut total = Counts::default();
    for node in folder.children() {
        let counts = if node.is_folder() {
            count(node, owners, visit)
        } else if node.content().is_some() {
            let is_unknown = !is_accounted_for(node, folder, owners);
            Counts {
                files: 1,
                unaccounted: is_unknown.into(),
                has_unaccounted_code: is_unknown && is_code(node.name()),
            }
        } else {
            continue;
        };
        total.files += counts.files;
        total.unaccounted += counts.unaccounted;
        total.has_unaccounted_code |= counts.has_unaccounted_code;
    }
    visit(folder, total);
    total
}

/// Bytecode that Python wrote after the install belongs where its source does.
fn is_accounted_for(file: Node<'_>, folder: Node<'_>, owners: &Owners) -> bool {
    let source = || folder.parent()?.child(&canonical_name(file.name()));
    let is_owned = |node: Node<'_>| owners.of(node.id()).is_some();
    is_owned(file) || (folder.name() == BYTECODE_FOLDER && source().is_some_and(is_owned))
}

fn is_placed_like_a_package(folder: Node<'_>, roots: &FxHashSet<NodeId>) -> bool {
    let is_scope = |node: &Node<'_>| node.name().starts_with('@');
    let root = folder.ancestors().skip(1).find(|node| !is_scope(node));
    let is_root = |root: Node<'_>| {
        is_install_folder(root.name()) || (roots.contains(&root.id()) && root.parent().is_some())
    };
    let name = folder.name();
    root.is_some_and(is_root)
        && !is_scope(&folder)
        && !name.starts_with('.')
        && ![BYTECODE_FOLDER, "bin"].contains(&name)
}
