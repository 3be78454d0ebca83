//! The advisories on Maven's artifacts.

use std::path::Path;

use crate::advisory::osv;
use crate::advisory::rules::{Dump, Entry, Identity, Lookup, Route};
use crate::ecosystem::advisories::language::member;
use crate::inventory::{Ecosystem, Package};

const ARCHIVES: [&str; 5] = ["jar", "war", "ear", "hpi", "jpi"];

pub struct Maven;

impl Dump for Maven {
    fn name(&self) -> &'static str {
        "Maven"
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
    member(Lookup { identity, ..Lookup::new(&Maven, &Ecosystem::Maven, &package.name, version) })
}

/// A jar without a POM often gives its artifact's name and version, but not its group. Native
/// code inside one has a CPE.
pub fn is_archive(package: &Package) -> bool {
    let extension = Path::new(&package.location).extension();
    package.cpe.is_none()
        && extension.is_some_and(|it| ARCHIVES.iter().any(|known| it.eq_ignore_ascii_case(known)))
}
