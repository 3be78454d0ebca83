//! Classifies files by name, according to how much their contents prove about a release.

use serde::{Deserialize, Serialize};

use super::Rulebook;
use crate::declared::extension;
use crate::inventory::Ecosystem;
use crate::layer::split_path;

/// A file this large without an extension is a compiled program.
const MIN_PROGRAM_BYTES: u64 = 100_000;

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
const OPTIONAL_EXTENSIONS: [&str; 6] = ["md", "markdown", "rst", "c", "h", "cpp"];
const OPTIONAL_PREFIXES: [&str; 6] = [".", "licen", "readme", "change", "history", "copying"];
const BUILT_EXTENSIONS: [&str; 4] = ["a", "o", "dylib", "pc"];

/// What a file's presence and contents say about its release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// The file is the same in every install of the release, so a difference contradicts it.
    Source,
    /// The file is native code or similar, which differs between builds and after stripping.
    Built,
    /// The file is as stable as `Source`, but is often pruned, as tests, docs and type stubs are.
    Optional,
    /// A package manager reads the file, which is easy to delete or forge.
    Metadata,
    /// The file varies as `Built` does, and each build of a package bundles its own set of them.
    BundledLibrary,
}

impl Role {
    /// `path` is relative to the install root.
    pub fn of(rules: Rulebook, ecosystem: Ecosystem, path: &str, size: Option<u64>) -> Self {
        let (folder, name) = split_path(path);
        let extension = extension(name);
        let starts_with = |prefix: &&str| {
            name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        let is_program =
            !ecosystem.is_os() && extension.is_empty() && size >= Some(MIN_PROGRAM_BYTES);

        if let Some(role) = rules.all().find_map(|it| it.role(path, it.ecosystem() == ecosystem)) {
            role
        } else if split_library(name).is_some()
            || BUILT_EXTENSIONS.contains(&extension)
            || name.ends_with("config.h")
            || is_program
        {
            Self::Built
        } else if folder.split('/').skip(1).any(|folder| OPTIONAL_FOLDERS.contains(&folder))
            || OPTIONAL_EXTENSIONS.contains(&extension)
            || (!rules.is_code(name) && OPTIONAL_PREFIXES.iter().any(starts_with))
        {
            Self::Optional
        } else {
            Self::Source
        }
    }

    pub(super) fn differs_between_builds(self) -> bool {
        matches!(self, Self::Built | Self::BundledLibrary)
    }

    /// Files of a lower tier are likelier to survive in an image. The files in a release's lowest
    /// tier are called its essential files.
    pub fn tier(self) -> usize {
        match self {
            Self::Source | Self::Built => 0,
            Self::Optional | Self::BundledLibrary => 1,
            Self::Metadata => 2,
        }
    }
}

pub fn is_changelog(rules: Rulebook, name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let names = ["changelog", "changes", "history"];
    names.iter().any(|known| stem.eq_ignore_ascii_case(known)) && !rules.is_code(name)
}

pub fn is_readme(name: &str) -> bool {
    name.eq_ignore_ascii_case("readme.md")
}

/// Splits a shared library's name into stem and major version: `libz.so.1.3` gives `libz`, `.1`.
pub fn split_library(name: &str) -> Option<(&str, &str)> {
    let unversioned = name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    let stem = unversioned.strip_suffix(".so")?;
    let version = &name[unversioned.len()..];
    let minor = version.match_indices('.').nth(1).map_or(version.len(), |(at, _)| at);
    Some((stem, &version[..minor]))
}
