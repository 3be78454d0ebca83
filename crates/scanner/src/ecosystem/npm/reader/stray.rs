//! Decides whether a `package.json` outside `node_modules` describes an npm package.
//!
//! Packages of other kinds keep one for their build tools, under a name that nobody registered.

use super::records;
use crate::declared::extension;
use crate::layer::Node;

const CODE_EXTENSIONS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "tsx", "node", "wasm"];
/// A folder with more files than this is assumed to have code.
const MAX_EXAMINED_FILES: usize = 2000;

pub fn is_package(folder: Node<'_>) -> bool {
    !is_another_kind(folder) && has_code(folder)
}

/// Returns whether a package manager installed `folder` into a renamed `node_modules`.
pub fn is_installed(folder: Node<'_>) -> bool {
    let root = folder.ancestors().skip(1).find(|it| !it.name().starts_with('@'));
    root.is_some_and(|root| records::NAMES.iter().any(|name| root.child(name).is_some()))
}

/// Inside another ecosystem's package, `folder` may be a copy of a real npm package, or only that
/// package's own scripts.
pub fn is_inside_another_kind(folder: Node<'_>) -> bool {
    folder.ancestors().any(is_another_kind)
}

fn has_code(folder: Node<'_>) -> bool {
    folder.descendants().enumerate().any(|(seen, node)| {
        seen >= MAX_EXAMINED_FILES
            || node.name() == "node_modules"
            || CODE_EXTENSIONS.contains(&extension(node.name()))
            || node.content().is_some_and(|content| content.executable)
    })
}

/// Returns whether `folder` is an installed package of PHP, Ruby, Python, Go, Rust or Grafana.
fn is_another_kind(folder: Node<'_>) -> bool {
    let has = |name| folder.child(name).is_some();
    let parent = folder.parent().map_or("", Node::name);
    let home_has = |path| folder.ancestors().nth(2).is_some_and(|it| it.resolve(path).is_some());
    let home_is = |name| folder.ancestors().nth(2).is_some_and(|it| it.name() == name);
    home_has("composer/installed.json")
        || (parent == "gems" && (home_has("specifications") || home_is("bundler")))
        || matches!(parent, "site-packages" | "dist-packages")
        || has("__init__.py")
        || (folder.name().contains("@v") && has("go.mod"))
        || has("Cargo.toml.orig")
        || (parent == "plugins" && has("plugin.json"))
}
