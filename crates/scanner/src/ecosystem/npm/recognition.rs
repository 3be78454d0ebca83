//! How npm packages are recognised by their files.

use crate::declared::{Declaration, extension};
use crate::fingerprint::{RecognitionRules, Role, RootLikelihood};
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, Node, split_path};

pub struct Npm;

impl RecognitionRules for Npm {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Npm
    }

    fn example_root(&self) -> &'static str {
        "app/node_modules"
    }

    fn place(&self, root: Node<'_>) -> RootLikelihood {
        if self.is_install_folder(root.name()) {
            RootLikelihood::Usual
        } else {
            RootLikelihood::Unusual
        }
    }

    fn shares_root(&self) -> bool {
        true
    }

    fn is_install_folder(&self, name: &str) -> bool {
        name == "node_modules"
    }

    fn is_scope(&self, name: &str) -> bool {
        name.starts_with('@')
    }

    fn has_own_folders(&self) -> bool {
        true
    }

    fn nests_installs(&self) -> bool {
        true
    }

    /// Debian installs its npm packages outside `node_modules`.
    fn presumed_root<'t>(&self, package: &Declaration, tree: &'t FileTree<'_>) -> Option<Node<'t>> {
        let below = format!("/{}/package.json", package.release.name);
        tree.resolve(package.location.path()?.strip_suffix(&below)?)
    }

    /// The folder with the package's own name may hold another release, so the nodes are compared.
    fn alias<'t>(&self, package: &Declaration, root: Node<'t>) -> Option<Node<'t>> {
        let folder = root.resolve(package.location.path()?.strip_suffix("/package.json")?)?;
        (root.resolve(&package.release.name).map(Node::id) != Some(folder.id())).then_some(folder)
    }

    fn code_extensions(&self) -> &'static [&'static str] {
        &["js", "cjs", "mjs"]
    }

    fn role(&self, path: &str, own: bool) -> Option<Role> {
        match extension(path) {
            "json" if own && split_path(path).1 == "package.json" => Some(Role::Metadata),
            "node" => Some(Role::Built),
            "map" | "ts" | "cts" | "mts" => Some(Role::Optional),
            _ => None,
        }
    }
}
