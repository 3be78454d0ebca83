//! Takes versions from a lock file above a bundle, if the bundle shows that it was built from it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use itertools::Itertools;
use serde::Deserialize;

use super::examine::BundledPackage;
use super::module_path::NODE_MODULES;
use crate::declared::{ParseResult, SourceFile, prefix_before};
use crate::ecosystem::npm::split_name;
use crate::inventory::Ecosystem;
use crate::layer::{
    Extraction, Extractor, FileHead, Interest, Members, NoScratchSpace, Node, split_path,
};

const ID: &str = "lock-file";
const NPM: &str = "package-lock.json";
const YARN: &str = "yarn.lock";
const PNPM: &str = "pnpm-lock.yaml";
const NAMES: [&str; 3] = [NPM, YARN, PNPM];
/// One version may agree by chance, since many packages go years without a release.
const MIN_AGREEING_PACKAGES: usize = 2;

/// The versions that a lock file has of each package.
pub type Lock = BTreeMap<String, BTreeSet<String>>;

/// The extractor that stores a [`Lock`] for each lock file outside `node_modules`.
pub struct Locks;

#[derive(Deserialize)]
struct NpmLock {
    packages: BTreeMap<String, NpmEntry>,
}

#[derive(Deserialize)]
struct NpmEntry {
    /// An entry has a name if it is installed under an alias.
    name: Option<String>,
    version: Option<String>,
}

impl Extractor for Locks {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        let is_lock = NAMES.iter().any(|name| prefix_before(file.path, name).is_some());
        if is_lock && !file.path.contains(NODE_MODULES) { Interest::Read } else { Interest::None }
    }

    /// A lock file that cannot be read is no gap, because the bundle is examined without it.
    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
        members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let lock = parse(SourceFile::new(*file, content, members)).ok();
        Ok(Extraction { extract: lock.and_then(|it| postcard::to_stdvec(&it).ok()), members: None })
    }
}

/// Returns the nearest lock file in the folders above `script`.
pub fn file_above(script: Node<'_>) -> Option<Node<'_>> {
    script.ancestors().skip(1).find_map(|folder| NAMES.iter().find_map(|name| folder.child(name)))
}

pub fn read(file: Node<'_>) -> Option<Lock> {
    postcard::from_bytes(file.extract(ID)?).ok()
}

/// Gives each package without a version the one that `lock` has for it. Nothing changes unless the
/// bundle states one of the lock's versions, two packages agree with the lock, and none of the
/// bundle's versions or ranges contradicts it.
pub fn adopt(lock: &Lock, packages: &mut BTreeMap<String, BundledPackage>) {
    let fitting = |name: &String, package: &BundledPackage| {
        let fits =
            |version: &&String| package.range.iter().all(|it| it.contains(Ecosystem::Npm, version));
        Some(lock.get(name)?.iter().filter(fits).collect_vec())
    };
    let checked = packages.iter().filter(|(_, it)| it.range.is_some() || !it.versions.is_empty());
    let (mut agreeing, mut states_one) = (0, false);
    for (name, package) in checked.filter(|(_, it)| !it.is_guessed) {
        let Some(locked) = fitting(name, package) else { continue };
        if locked.is_empty() || !package.versions.iter().all(|it| locked.contains(&it)) {
            return;
        }
        (agreeing, states_one) = (agreeing + 1, states_one || !package.versions.is_empty());
    }
    if states_one && agreeing >= MIN_AGREEING_PACKAGES {
        for (name, package) in packages.iter_mut().filter(|(_, it)| it.versions.is_empty()) {
            if let Some([version]) = lock.get(name).map(Vec::from_iter).as_deref() {
                package.versions.insert((*version).clone());
            }
        }
    }
}

fn parse(mut source: SourceFile<'_>) -> ParseResult<Lock> {
    let mut lock = Lock::new();
    let mut add = |name: &str, version: &str| {
        lock.entry(name.to_owned()).or_default().insert(version.to_owned());
    };
    match split_path(source.file.path).1 {
        NPM => {
            for (folder, NpmEntry { name, version }) in source.json::<NpmLock>()?.packages {
                let name =
                    name.as_deref().or(folder.rsplit_once(NODE_MODULES).map(|(_, name)| name));
                name.zip(version).into_iter().for_each(|(name, version)| add(name, &version));
            }
        }
        YARN => yarn_releases(&source.text()?).for_each(|(name, version)| add(name, version)),
        _ => pnpm_releases(&source.text()?).for_each(|(name, version)| add(name, version)),
    }
    // A package from git or a folder has no release's version.
    lock.retain(|_, versions| versions.iter().all(|it| semver::Version::parse(it).is_ok()));
    Ok(lock)
}

/// A line with `NAME@RANGE` is followed by an indented one with the version.
fn yarn_releases(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().tuple_windows().filter_map(|(heading, next)| {
        let version = next.strip_prefix("  version")?.trim_matches([':', ' ', '"']);
        Some((split_name(heading.trim_start_matches('"'))?.0, version))
    })
}

/// Each release is a key of the form `NAME@VERSION`, which its peers may follow in parentheses.
fn pnpm_releases(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = text.lines().skip_while(|line| *line != "packages:");
    entries.filter_map(|line| {
        let key = line.strip_prefix("  ")?.strip_suffix(':').filter(|it| !it.starts_with(' '))?;
        split_name(key.trim_matches(['\'', '/']).split('(').next()?)
    })
}
