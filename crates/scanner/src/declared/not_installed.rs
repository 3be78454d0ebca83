//! Folders whose packages are not installed: download caches and test data.

use crate::layer::Node;

/// Whether everything in `folder` is only a package manager's download.
pub fn is_download_cache(folder: Node<'_>) -> bool {
    let name = folder.name();
    let parent = folder.parent().map_or("", Node::name);
    let is_versioned = |name: &str, stem: &str| {
        name.strip_prefix(stem).is_some_and(|number| number.parse::<u8>().is_ok())
    };
    // conda unpacks straight into `pkgs`, and mamba into folders for the channel's address.
    let is_below_pkgs = || folder.ancestors().skip(1).take(8).any(|up| up.name() == "pkgs");
    // uv keeps the environments that `uvx` runs among its unpacked wheels.
    (is_versioned(parent, "archive-v") && folder.child("pyvenv.cfg").is_none())
        || ["sdists-v", "built-wheels-v"].iter().any(|stem| is_versioned(name, stem))
        || (parent == ".cache" && matches!(name, "pip" | "yarn" | "composer"))
        || (is_below_pkgs() && folder.resolve("info/index.json").is_some())
        || (name == "cache"
            && parent == "install"
            && folder.ancestors().any(|up| up.name() == ".bun"))
}

pub fn is_cached(file: Node<'_>) -> bool {
    file.ancestors().skip(1).any(is_download_cache)
}

/// Whether a folder of this name, inside a package, holds samples rather than software.
pub fn is_sample_name(name: &str) -> bool {
    let singular = name.trim_matches('_').trim_end_matches('s');
    matches!(singular, "test" | "fixture" | "example" | "template" | "benchmark")
}
