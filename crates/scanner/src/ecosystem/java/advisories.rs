//! The advisories on Maven's artifacts.

use super::file_name::is_archive_name;
use crate::advisory::osv;
use crate::advisory::rules::{Database, Entry, Identity, Lookup, Route};
use crate::ecosystem::advisories::language::single_lookup_route;
use crate::ecosystem::advisories::{UPSTREAM_RATINGS, qualifier};
use crate::inventory::{Ecosystem, Package};

/// This qualifier marks the purl of a jar whose group is not known.
pub(super) const JAR_QUALIFIER: (&str, &str) = ("type", "jar");

/// OSV's advisory database for Maven.
pub struct Maven;

impl Database for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    /// An artifact is also indexed without its group, which some jars do not state.
    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let names = std::iter::once(name).chain(name.split_once(':').map(|(_, artifact)| artifact));
        names.map(|name| Entry::new(name, item.affected_versions())).collect()
    }
}

pub fn route(package: &Package, version: &str) -> Route {
    let is_guess = package.guessed || package.ecosystem != Ecosystem::Maven;
    let identity = if is_guess { Identity::Guessed } else { Identity::Certain };
    single_lookup_route(Lookup {
        identity,
        ..Lookup::new(&Maven, &Ecosystem::Maven, &package.name, version)
    })
}

/// Returns whether a generic package is a jar. Jars often state their name but not their group.
pub fn is_archive(package: &Package) -> bool {
    let (key, value) = JAR_QUALIFIER;
    // An inventory may have been stored without the qualifier, and then the file's name decides.
    qualifier(package, key).is_some_and(|it| it == value)
        || (package.cpe.is_none() && is_archive_name(package.location.name()))
}
