//! Decides whose advisories apply to a deb, an rpm or an apk, by who built it.

use super::distribution::Distribution;
use super::{qualifier, rebuilder};
use crate::advisory::rules::{Route, Subject};
use crate::inventory::{Os, Package};

/// The names of the kernel's packages start with one of these words.
const KERNEL_NAMES: [&str; 2] = ["linux", "kernel"];
/// A package with one of these words in its name holds no kernel, whatever its flavour.
const KERNEL_ACCESSORIES: [&str; 7] =
    ["headers", "libc", "devel", "tools", "kbuild", "compiler", "source"];
/// These words mark a package that holds the kernel, such as `linux-image-amd64` or `kernel-core`.
const KERNEL_PARTS: [&str; 4] = ["image", "modules", "core", "uki"];

pub fn route(
    distributions: &'static [Distribution],
    package: &Package,
    version: &str,
    os: Option<&Os>,
) -> Option<Route> {
    if is_kernel_accessory(package) {
        return None;
    }
    let mut lookups = os.map(|os| rebuilder::lookups(package, version, os)).unwrap_or_default();
    if package.third_party && lookups.is_empty() {
        return Some(Route { lookups, subject: third_party_subject(package) });
    }
    if let Some(os) = os {
        let covering = distributions.iter().filter(|it| it.covers(os));
        lookups.extend(covering.flat_map(|it| it.lookups(package, version, os)));
    }
    Some(Route { lookups, subject: Subject::Member })
}

/// Whether a package is built from the kernel's source but holds no kernel, like headers, build
/// tools and `perf`. It would otherwise match thousands of advisories on code that it lacks.
fn is_kernel_accessory(package: &Package) -> bool {
    let words: Vec<_> = package.name.split('-').collect();
    let has_any = |known: &[&str]| words.iter().any(|word| known.contains(word));
    let source = package.source.as_ref().map(|source| &*source.name);
    let is_from_kernel = source.is_some_and(|source| KERNEL_NAMES.contains(&source));
    if KERNEL_NAMES.contains(&words[0]) {
        has_any(&KERNEL_ACCESSORIES)
            || (is_from_kernel && words.len() > 1 && !has_any(&KERNEL_PARTS))
    } else {
        is_from_kernel
    }
}

/// A vendor splits one product into packages such as `nginx` and `nginx-module-xslt`.
fn third_party_subject(package: &Package) -> Subject {
    if qualifier(package, "arch").is_some_and(|arch| arch == "all" || arch == "noarch") {
        return Subject::Data;
    }
    let name = package.source.as_ref().map_or(&package.name, |source| &source.name);
    let product = name.split('-').next().unwrap_or(name);
    Subject::Wrapper { family: format!("{}/{product}", package.ecosystem) }
}
