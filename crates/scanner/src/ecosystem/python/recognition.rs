//! How Python distributions are recognised by their files.

use super::module::{Module, is_bytecode, may_hold_version};
use super::statement;
use crate::declared::{Declaration, extension};
use crate::fingerprint::{Bytecode, RecognitionRules, Role, RootLikelihood, split_library};
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, Node, split_path};

pub const BYTECODE_FOLDER: &str = "__pycache__";
const MANIFEST: &str = "METADATA";
/// Build systems generate these sources, and write the paths and compilers of one build into them.
const GENERATED_SUFFIXES: [&str; 3] = ["__config__.py", "_distributor_init.py", "build_config.py"];
/// These files in a `dist-info` folder describe one install, and not the release.
const INSTALLER_FILES: [&str; 5] =
    ["INSTALLER", "RECORD", "REQUESTED", super::origin::DIRECT_URL, "uv_cache.json"];

pub struct Python;

impl RecognitionRules for Python {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Pypi
    }

    fn example_root(&self) -> &'static str {
        "usr/local/lib/python3/site-packages"
    }

    fn place(&self, root: Node<'_>) -> RootLikelihood {
        match root.name() {
            "_vendor" | "vendor" | "vendored" | "extern" => RootLikelihood::Usual,
            "packages" => RootLikelihood::Possible,
            name if self.is_install_folder(name) => RootLikelihood::Usual,
            _ => RootLikelihood::Unusual,
        }
    }

    fn shares_root(&self) -> bool {
        true
    }

    fn is_install_folder(&self, name: &str) -> bool {
        matches!(name, "site-packages" | "dist-packages")
    }

    fn marks_own_folder(&self, name: &str) -> bool {
        name == "__init__.py"
    }

    fn manifest<'t>(&self, package: &Declaration, tree: &'t FileTree<'_>) -> Option<Node<'t>> {
        tree.resolve(package.location.path()?).map(|node| node.child(MANIFEST).unwrap_or(node))
    }

    fn is_manifest(&self, name: &str) -> bool {
        name == MANIFEST
    }

    fn min_distinctive_files(&self) -> usize {
        20
    }

    fn code_extensions(&self) -> &'static [&'static str] {
        &["py", "pyc"]
    }

    fn role(&self, path: &str, _: bool) -> Option<Role> {
        let (folder, name) = split_path(path);
        match extension(name) {
            _ if path.contains(".dist-info/") || path.contains(".egg-info") => Some(Role::Metadata),
            // auditwheel copies the libraries that a wheel needs there.
            _ if extension(folder) == "libs" && split_library(name).is_some() => {
                Some(Role::BundledLibrary)
            }
            "py" if GENERATED_SUFFIXES.iter().any(|end| name.ends_with(end)) => Some(Role::Built),
            "pyd" => Some(Role::Built),
            "pyi" | "typed" | "pyx" | "pxd" => Some(Role::Optional),
            _ => None,
        }
    }

    /// An installer writes bytecode, its own records, and scripts that name the interpreter's path.
    fn is_written_at_install(&self, path: &str, own: bool) -> bool {
        let (folder, name) = split_path(path);
        extension(name) == "pyc"
            || (own && path.starts_with("bin/"))
            || (INSTALLER_FILES.contains(&name) && folder.ends_with(".dist-info"))
    }

    /// Removes ABI tags and auditwheel's hashes.
    fn without_build<'a>(&self, stem: &'a str) -> &'a str {
        let tag = [".cpython-", ".abi3", ".pypy"].iter().find_map(|tag| stem.find(tag));
        let hash = stem
            .match_indices('-')
            .map(|(at, _)| at)
            .find(|&at| starts_with_build_hash(&stem[at + 1..]));
        &stem[..tag.or(hash).unwrap_or(stem.len())]
    }

    fn bytecode(&self) -> Option<&'static dyn Bytecode> {
        Some(&Self)
    }

    fn stated_version<'t>(&self, file: Node<'t>) -> Option<&'t str> {
        may_hold_version(file.name()).then(|| Module::of(file).version)?
    }

    fn contradicting_version(&self, package: &Declaration, tree: &FileTree<'_>) -> Option<String> {
        statement::contradicting_version(package, tree)
    }
}

/// auditwheel adds eight hexadecimal digits to the name of each library that it copies.
pub fn starts_with_build_hash(text: &str) -> bool {
    let word = text.split(['-', '.']).next().unwrap_or_default();
    word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Bytecode for Python {
    fn folder(&self) -> &'static str {
        BYTECODE_FOLDER
    }

    fn source_name(&self, name: &str) -> Option<String> {
        let stem = name.strip_suffix(".pyc")?;
        let mut dots = stem.bytes().enumerate().filter(|&(_, byte)| byte == b'.').map(|(at, _)| at);
        let tag =
            dots.find(|&at| stem[at..].starts_with(".cpython-") || stem[at..].starts_with(".pypy"));
        Some([&stem[..tag.unwrap_or(stem.len())], ".py"].concat())
    }

    fn source_size(&self, file: Node<'_>) -> Option<u32> {
        is_bytecode(file.name()).then(|| Module::of(file).source_size)?
    }

    fn example_path(&self, source: &str, minor_version: u8) -> Option<String> {
        let (folder, module) = source.strip_suffix(".py")?.rsplit_once('/')?;
        Some(format!("{folder}/{BYTECODE_FOLDER}/{module}.cpython-3{minor_version}.pyc"))
    }
}
