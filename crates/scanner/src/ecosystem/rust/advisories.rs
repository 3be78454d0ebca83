//! The advisories on Rust crates.

use serde::Deserialize;

use crate::advisory::osv;
use crate::advisory::rules::{Database, Entry, Lookup, Route};
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::ecosystem::advisories::language::{identity, single_lookup_route};
use crate::inventory::{Ecosystem, Package};

/// OSV's database of advisories on crates.io.
pub struct Crates;

/// The part of `database_specific` that marks an advisory as informational.
#[derive(Deserialize)]
struct Notice {
    informational: String,
}

impl Database for Crates {
    fn name(&self) -> &'static str {
        "crates.io"
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    /// Skips notices that a crate is unmaintained or renamed. Unsoundness counts as a
    /// vulnerability.
    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let is_notice =
            item.database_specific.read().is_some_and(|it: Notice| it.informational != "unsound");
        let package = item.package_in(self.name()).filter(|_| !is_notice);
        package.map(|(name, _)| Entry::new(name, item.affected_versions())).into_iter().collect()
    }
}

pub fn route(package: &Package, version: &str) -> Route {
    let lookup = Lookup::new(&Crates, &Ecosystem::Cargo, &package.name, version);
    single_lookup_route(Lookup { identity: identity(package), ..lookup })
}
