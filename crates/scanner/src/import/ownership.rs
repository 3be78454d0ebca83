//! Which packages a distribution installed, and so patches.
//!
//! Syft's CycloneDX does not say. Marking a package wrongly would hide its findings, so an owner is
//! inferred only if the location and the name both point to it, and for a library the version too.

use std::collections::HashMap;

use crate::inventory::{Package, Packages, Sbom};

/// Only a distribution installs programs in these folders.
const PROGRAM_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];

/// Gives a parent to the packages without one that a distribution's package evidently holds.
pub fn infer(packages: &mut [Package]) {
    // The key is the upstream name and version. A program is looked up by name alone.
    let mut owners = HashMap::new();
    for owner in packages.iter().filter(|package| package.ecosystem.is_os()) {
        owners.insert((owner.name.clone(), None), owner.id.clone());
        let version = owner.version.as_deref().map(upstream_version);
        for name in std::iter::once(&owner.name).chain(owner.source.as_ref().map(|it| &it.name)) {
            // Distributions add a prefix, as in `python3-six` or `ruby-rake`.
            let unprefixed = name.split_once('-').map(|(_, rest)| rest);
            for name in std::iter::once(name.as_str()).chain(unprefixed) {
                owners
                    .entry((comparable_name(name), version.clone()))
                    .or_insert_with(|| owner.id.clone());
            }
        }
    }
    // A package without a version relies on its parent's advisories, so it keeps its parent only if
    // that is a distribution's package.
    let is_os: Vec<_> = packages.iter().map(|package| package.ecosystem.is_os()).collect();
    for package in packages.iter_mut().filter(|package| package.version.is_none()) {
        package.parent.take_if(|id| !id.parse().is_ok_and(|at: usize| is_os[at]));
    }
    let orphans = packages.iter_mut().filter(|it| it.parent.is_none() && !it.ecosystem.is_os());
    for package in orphans {
        let (folder, file) = package.location.as_str().rsplit_once('/').unwrap_or_default();
        let key = if PROGRAM_FOLDERS.contains(&folder) {
            (file.to_owned(), None)
        } else if folder.starts_with("/usr/lib") || folder.starts_with("/usr/share/") {
            let Some(version) = package.version.clone() else { continue };
            (comparable_name(package.name.rsplit(':').next().unwrap_or_default()), Some(version))
        } else {
            continue;
        };
        package.parent = owners.get(&key).cloned();
    }
}

/// Marks what lies, at any depth, inside a package of the distribution's own.
pub fn mark_owned_by_os(sbom: &mut Sbom) {
    let packages = Packages::of(sbom);
    let is_owned = |package: &Package| {
        let mut carriers = packages.ancestors(package);
        !package.ecosystem.is_os()
            && carriers.any(|it| it.ecosystem.covers_contents(it.third_party))
    };
    let owned: Vec<_> = sbom.packages.iter().map(is_owned).collect();
    for (package, is_owned) in sbom.packages.iter_mut().zip(owned) {
        package.owned_by_os = is_owned;
    }
}

/// Strips the epoch and the distribution's suffixes, so `1:1.2.13+dfsg-1` gives `1.2.13`.
fn upstream_version(version: &str) -> String {
    let version = version.split_once(':').map_or(version, |(_, rest)| rest);
    version.split(['-', '+', '~']).next().unwrap_or_default().to_owned()
}

fn comparable_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}
