//! Vendors that patch other distributions' packages, and publish advisories on their own builds.

use itertools::Itertools;

use super::distribution::{self, PackageNaming, major, minor};
use crate::advisory::osv;
use crate::advisory::rules::{Completeness, Database, Entry, Lookup, Order, Role};
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::inventory::{Ecosystem, Os, Package};

const ROOT_PREFIX: &str = "rootio-";

pub static DATABASES: [Rebuilder; 2] = [
    Rebuilder {
        name: "Root",
        has_built: |name, version| name.starts_with(ROOT_PREFIX) || version.contains("root.io"),
    },
    Rebuilder { name: "TuxCare", has_built: |_, version| version.contains("tuxcare") },
];

/// The advisory database of one vendor that rebuilds packages.
pub struct Rebuilder {
    name: &'static str,
    /// Tells from a package's name and version whether this vendor built it.
    has_built: fn(&str, &str) -> bool,
}

/// Returns the lookups for a rebuilt package. A vulnerability that the rebuilder lists as fixed
/// counts as fixed. For the rest, the distribution's advisories still apply.
pub fn lookups(package: &Package, version: &str, os: &Os) -> Vec<Lookup> {
    let Some(database) = DATABASES.iter().find(|it| (it.has_built)(&package.name, version)) else {
        return Vec::new();
    };
    let order: &dyn Order = match package.ecosystem {
        Ecosystem::Deb => &Ecosystem::Deb,
        Ecosystem::Apk => &Ecosystem::Apk,
        _ => &Ecosystem::Rpm,
    };
    let lookup = |release| Lookup {
        line: format!("{}:{release}", os.id.to_lowercase()),
        names: PackageNaming::Both.of(package, version),
        role: Role::Amends,
        ..Lookup::new(database, order, "", "")
    };
    [minor(os), major(os)].into_iter().flatten().dedup().map(lookup).collect()
}

/// Returns the name of the distribution's package that a rebuilt one replaces.
pub fn original_name(name: &str) -> &str {
    name.strip_prefix(ROOT_PREFIX).unwrap_or(name)
}

impl Database for Rebuilder {
    fn name(&self) -> &'static str {
        self.name
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    fn completeness(&self) -> Completeness {
        Completeness::Distribution { only_fixes: true }
    }

    /// The release line is the distribution and its release: `debian:12` for `Root:Debian:12`.
    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let package = item.package_in(self.name).filter(|(_, suffix)| suffix.contains(':'));
        let entry = |(name, suffix): (&str, &str)| Entry {
            line: suffix.to_lowercase(),
            ..distribution::entry(original_name(name), record, item)
        };
        package.map(entry).into_iter().collect()
    }
}
