//! Gathers from every ecosystem what each stage of the pipeline needs.

use std::sync::LazyLock;

use itertools::Itertools;

use super::advisories::{credits, rebuilder, support};
use super::{Descriptor, Ecosystem, binary, os_release, unread};
use crate::advisory::rules::{self, Database, Route};
use crate::declared::{Level, RegisteredReader};
use crate::evidence::Finder;
use crate::fingerprint::{RecognitionRules, Rulebook};
use crate::inventory::{Os, Package};
use crate::layer::Extractor;

/// These readers serve several ecosystems at once.
const SHARED_READERS: [RegisteredReader; 3] = [
    RegisteredReader::new("os-release", 3, Level::System, &os_release::OsRelease),
    RegisteredReader::new("unread", 3, Level::Vendor, &unread::UnreadStores),
    RegisteredReader::new("binary", 5, Level::Program, &binary::Binary),
];

/// Every reader, ordered by its level.
pub static READERS: LazyLock<Vec<RegisteredReader>> = LazyLock::new(|| {
    let own = descriptors().flat_map(|it| it.readers).copied();
    SHARED_READERS.into_iter().chain(own).sorted_by_key(|reader| reader.level).collect()
});

/// Everything that looks at a layer's files: the readers, and the finders' own extractors.
pub static EXTRACTORS: LazyLock<Vec<&dyn Extractor>> = LazyLock::new(|| {
    let others = finders().flat_map(Finder::extractors).copied();
    READERS.iter().map(|reader| reader as _).chain(others).collect()
});

pub static ADVISORY_RULES: rules::AdvisoryRules = rules::AdvisoryRules {
    databases,
    route,
    support_dates: support::built_in,
    product_of: support::system,
    credit: credits::credit,
};

pub fn finders() -> impl Iterator<Item = &'static dyn Finder> {
    descriptors().flat_map(|it| it.finders).copied()
}

pub fn rulebook() -> Rulebook {
    static ALL: LazyLock<Vec<&dyn RecognitionRules>> =
        LazyLock::new(|| descriptors().filter_map(|it| it.recognition).collect());
    Rulebook(&ALL)
}

fn descriptors() -> impl Iterator<Item = &'static Descriptor> {
    Ecosystem::ALL.into_iter().map(Ecosystem::descriptor)
}

fn databases() -> Vec<&'static dyn Database> {
    descriptors()
        .flat_map(|it| (it.databases)())
        .chain(rules::databases(&rebuilder::DATABASES))
        .collect()
}

fn route(package: &Package, version: &str, os: Option<&Os>) -> Option<Route> {
    // The distribution backports fixes to such a package, so its owner is matched instead.
    if package.owned_by_os {
        return None;
    }
    (package.ecosystem.descriptor().route)(package, version, os)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fingerprint::Role;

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
            assert_eq!(rulebook().canonical_name(name), canonical);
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
            assert_eq!(Role::of(rulebook(), Ecosystem::Pypi, path, None), role, "{path}");
        }
    }
}
