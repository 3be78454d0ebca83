//! What a file's name says: which file it is across builds, and what its contents prove.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::inventory::Ecosystem;
use crate::layer::split_path;

pub const BYTECODE_FOLDER: &str = "__pycache__";
/// A file this large without an extension is a compiled program.
const PROGRAM_BYTES: u64 = 100_000;

const OPTIONAL_FOLDERS: [&str; 12] = [
    "test",
    "tests",
    "__tests__",
    "testing",
    "doc",
    "docs",
    "example",
    "examples",
    "locale",
    "man",
    "info",
    "lintian",
];
const OPTIONAL_EXTENSIONS: [&str; 14] = [
    "md", "markdown", "rst", "pyi", "typed", "map", "ts", "cts", "mts", "c", "h", "cpp", "pyx",
    "pxd",
];
const OPTIONAL_PREFIXES: [&str; 6] = [".", "licen", "readme", "change", "history", "copying"];
const BUILT_EXTENSIONS: [&str; 6] = ["a", "o", "pyd", "node", "dylib", "pc"];
/// Sources that build systems generate, with the paths and compilers of one build in them.
const GENERATED_SUFFIXES: [&str; 4] =
    ["__config__.py", "_distributor_init.py", "build_config.py", "config.h"];

/// What a file's presence and contents say about its release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// The same in every install of the release, so that a difference contradicts it.
    Source,
    /// Native code and the like, which differs between builds and after stripping.
    Built,
    /// Like `Source`, but often pruned: tests, docs, type stubs.
    Optional,
    /// What a package manager reads, which is easy to delete or forge.
    Metadata,
    /// Like `Built`, but each build of a wheel has its own choice of them.
    BundledLibrary,
}

impl Role {
    /// `path` is relative to the install root.
    pub fn of(ecosystem: Ecosystem, path: &str, size: Option<u64>) -> Self {
        let (folder, name) = split_path(path);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let starts_with = |prefix: &&str| {
            name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        let is_program = !ecosystem.is_os() && extension.is_empty() && size >= Some(PROGRAM_BYTES);

        if path.contains(".dist-info/")
            || path.contains(".egg-info")
            || path.starts_with("usr/share/doc/")
            || (ecosystem == Ecosystem::Npm && name == "package.json")
        {
            Self::Metadata
        } else if bundled_library(folder, name).is_some() {
            Self::BundledLibrary
        } else if split_library(name).is_some()
            || BUILT_EXTENSIONS.contains(&extension)
            || GENERATED_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
            || is_program
        {
            Self::Built
        } else if folder.split('/').skip(1).any(|folder| OPTIONAL_FOLDERS.contains(&folder))
            || OPTIONAL_EXTENSIONS.contains(&extension)
            || (!is_code(name) && OPTIONAL_PREFIXES.iter().any(starts_with))
        {
            Self::Optional
        } else {
            Self::Source
        }
    }

    pub(super) fn differs_between_builds(self) -> bool {
        matches!(self, Self::Built | Self::BundledLibrary)
    }

    /// Lower is likelier to survive in an image. A release's lowest tier is its essential files.
    pub(super) fn tier(self) -> usize {
        match self {
            Self::Source | Self::Built => 0,
            Self::Optional | Self::BundledLibrary => 1,
            Self::Metadata => 2,
        }
    }
}

/// Whether a package manager installs packages into folders of this name.
pub fn is_install_folder(name: &str) -> bool {
    matches!(name, "site-packages" | "dist-packages" | "node_modules")
}

pub fn is_code(name: &str) -> bool {
    matches!(name.rsplit_once('.'), Some((_, "py" | "pyc" | "js" | "cjs" | "mjs")))
}

pub fn is_changelog(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let names = ["changelog", "changes", "history"];
    names.iter().any(|known| stem.eq_ignore_ascii_case(known)) && !is_code(name)
}

pub fn is_readme(name: &str) -> bool {
    name.eq_ignore_ascii_case("readme.md")
}

/// The name that a file or folder has in every build: bytecode stands for its source, and ABI
/// tags, auditwheel's hashes, minor library versions and architectures are left out.
pub fn canonical_name(name: &str) -> Cow<'_, str> {
    if let Some(stem) = name.strip_suffix(".pyc") {
        let tag = stem.find(".cpython-").or_else(|| stem.find(".pypy"));
        return format!("{}.py", &stem[..tag.unwrap_or(stem.len())]).into();
    }
    if let Some((stem, major)) = split_library(name) {
        let stem = without_build(stem);
        let unchanged = stem.len() + ".so".len() + major.len() == name.len();
        return if unchanged { name.into() } else { format!("{stem}.so{major}").into() };
    }
    let is_triplet = ["-linux-gnu", "-linux-gnueabihf"].iter().any(|end| name.ends_with(end));
    if is_triplet { "linux-gnu".into() } else { name.into() }
}

/// The library's name, if this is a shared library that auditwheel copied into a wheel.
pub fn bundled_library<'a>(folder: &str, name: &'a str) -> Option<&'a str> {
    let project = folder.strip_suffix(".libs")?;
    let library = without_build(split_library(name)?.0);
    // Some projects add their own name, to keep their copy apart from other wheels'.
    let signed = library.rsplit_once('-').filter(|(_, last)| last.eq_ignore_ascii_case(project));
    Some(signed.map_or(library, |(library, _)| library))
}

/// `libz.so.1.3` becomes `libz` and `.1`.
fn split_library(name: &str) -> Option<(&str, &str)> {
    let unversioned = name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    let stem = unversioned.strip_suffix(".so")?;
    let version = &name[unversioned.len()..];
    let minor = version.match_indices('.').nth(1).map_or(version.len(), |(at, _)| at);
    Some((stem, &version[..minor]))
}

fn without_build(stem: &str) -> &str {
    let tag = [".cpython-", ".abi3", ".pypy"].iter().find_map(|tag| stem.find(tag));
    let hash = stem.match_indices('-').map(|(at, _)| at).find(|&at| {
        let word = stem[at + 1..].split(['-', '.']).next().unwrap_or_default();
        word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    &stem[..tag.or(hash).unwrap_or(stem.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_of_one_file_share_a_name() {
        for (name, canonical) in [
            ("api.cpython-311.opt-1.pyc", "api.py"),
            ("api.pyc", "api.py"),
            ("_speedups.cpython-312-aarch64-linux-musl.so", "_speedups.so"),
            ("_rust.abi3.so", "_rust.so"),
            ("libcurl-750590ea.so.4.7.0", "libcurl.so.4"),
            ("libopenblas-r0-23e5df77.3.21.dev.so", "libopenblas-r0.so"),
            ("libz.so.1", "libz.so.1"),
            ("aarch64-linux-gnu", "linux-gnu"),
            ("also", "also"),
            ("a.sort.py", "a.sort.py"),
        ] {
            assert_eq!(canonical_name(name), canonical);
        }
    }

    #[test]
    fn roles_follow_from_paths() {
        for (path, role) in [
            ("six.py", Role::Source),
            ("ipython/history.py", Role::Source),
            ("docs/conf.py", Role::Source),
            ("numpy/__config__.py", Role::Built),
            ("pillow.libs/libz-1234abcd.so.1", Role::BundledLibrary),
            ("numpy/tests/test_a.py", Role::Optional),
            ("six-1.16.0.dist-info/METADATA", Role::Metadata),
        ] {
            assert_eq!(Role::of(Ecosystem::Pypi, path, None), role, "{path}");
        }
    }
}
