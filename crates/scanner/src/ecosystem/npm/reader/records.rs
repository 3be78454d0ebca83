//! Parses the files in `node_modules` where npm and Yarn record each package's origin.
//!
//! A parsed record has a claim for each package that is not from a registry, and Yarn 1's also for
//! its namesakes that are. The claim is named after the package's folder below the project, or after
//! the package if no folder is recorded.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::declared::{Claim, Origin, ParseResult, ParsedFile, SourceFile};
use crate::ecosystem::npm::split_name;
use crate::inventory::Ecosystem;
use crate::layer::split_path;

const NPM: &str = ".package-lock.json";
const YARN_CLASSIC: &str = ".yarn-integrity";
const YARN: &str = ".yarn-state.yml";
pub const NAMES: [&str; 3] = [NPM, YARN_CLASSIC, YARN];

/// npm's `node_modules/.package-lock.json`.
#[derive(Deserialize)]
struct HiddenLockfile {
    packages: BTreeMap<String, LockedPackage>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct LockedPackage {
    version: String,
    resolved: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct YarnIntegrity {
    /// Each `NAME@RANGE` maps to the address that it resolved to, which is empty for a folder.
    lockfile_entries: BTreeMap<String, String>,
}

pub fn is_record(path: &str) -> bool {
    let (folder, name) = split_path(path);
    NAMES.contains(&name) && split_path(folder).1 == super::MODULES
}

pub fn parse(source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
    match split_path(source.file.path).1 {
        NPM => parse_npm(source.json()?, parsed),
        YARN_CLASSIC => parse_yarn_classic(&source.json()?, parsed),
        _ => parse_yarn(&source.text()?, parsed),
    }
}

fn claim_origin(
    parsed: &mut ParsedFile,
    key: &str,
    version: &str,
    origin: Option<Origin>,
) -> ParseResult {
    parsed.claim(Claim::new(Ecosystem::Npm, key, version).installed_from(origin)).map(drop)
}

fn parse_npm(lockfile: HiddenLockfile, parsed: &mut ParsedFile) -> ParseResult {
    for (folder, LockedPackage { version, resolved }) in lockfile.packages {
        // A link has no version, and its target lies outside `node_modules`.
        if let Some(origin) = Origin::of_address(&resolved).filter(|_| !version.is_empty()) {
            claim_origin(parsed, &folder, &version, Some(origin))?;
        }
    }
    Ok(())
}

/// This record has no folders, so a name's releases from a registry are noted as exceptions.
fn parse_yarn_classic(integrity: &YarnIntegrity, parsed: &mut ParsedFile) -> ParseResult {
    let mut names = BTreeMap::<_, (Option<Origin>, Vec<_>)>::new();
    for (pattern, resolved) in &integrity.lockfile_entries {
        let Some((name, range)) = split_name(pattern) else { continue };
        let (origin, versions) = names.entry(name).or_default();
        match Origin::of_address(if resolved.is_empty() { range } else { resolved }) {
            None => versions.push(tarball_version(name, resolved)),
            found => *origin = found,
        }
    }
    for (name, (origin, versions)) in names {
        if origin.is_some() && versions.iter().all(Option::is_some) {
            claim_origin(parsed, name, "", origin)?;
            versions
                .into_iter()
                .flatten()
                .try_for_each(|it| claim_origin(parsed, name, it, None))?;
        }
    }
    Ok(())
}

fn tarball_version<'a>(name: &str, url: &'a str) -> Option<&'a str> {
    let file = split_path(url.split('#').next()?).1;
    file.strip_prefix(split_path(name).1)?.strip_prefix('-')?.strip_suffix(".tgz")
}

/// Each `"NAME@ADDRESS":` is followed by lists, one of which holds the package's folders.
fn parse_yarn(text: &str, parsed: &mut ParsedFile) -> ParseResult {
    let (mut origin, mut list) = (None, "");
    for line in text.lines() {
        if let Some(locator) = line.strip_prefix('"').and_then(|it| it.strip_suffix("\":")) {
            origin = split_name(locator).and_then(|(_, address)| Origin::of_address(address));
        } else if let Some(folder) = line.trim_start().strip_prefix("- ") {
            if origin.is_some() && list == "locations:" {
                claim_origin(parsed, folder.trim_matches('"'), "", origin)?;
            }
        } else {
            list = line.trim();
        }
    }
    Ok(())
}
