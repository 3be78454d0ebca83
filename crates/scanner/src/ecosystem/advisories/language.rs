//! The advisory database of a language's registry, where records need no special rules.

use super::qualifier;
use crate::advisory::osv;
use crate::advisory::rules::{Database, Entry, Identity, Lookup, Order, Route, Subject};
use crate::declared::Origin;
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::inventory::{Ecosystem, GUESSED_TYPE, Package};

/// This purl qualifier marks a copy that holds only a part of its release.
pub const PARTIAL: &str = "partial";
/// This purl qualifier lists, with commas, the other projects that a guessed name may refer to.
pub const MAY_BE: &str = "may_be";
/// An imported purl can list any number of projects, and each costs a lookup.
const MAX_OTHER_PROJECTS: usize = 32;

/// The advisory database of one language's package registry.
pub struct Language {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    pub order: &'static dyn Order,
}

impl Language {
    pub fn route(&'static self, package: &Package, version: &str) -> Route {
        let mut lookup =
            Lookup::new(self, self.order, self.ecosystem.normalize(&package.name), version);
        if let Some(others) = qualifier(package, MAY_BE) {
            let others = others.split(',').take(MAX_OTHER_PROJECTS);
            lookup.names.extend(others.map(|it| (self.ecosystem.normalize(it), version.into())));
        }
        single_lookup_route(Lookup { identity: identity(package), ..lookup })
    }
}

impl Database for Language {
    fn name(&self) -> &'static str {
        self.name
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let entry =
            |(name, _)| Entry::new(self.ecosystem.normalize(name), item.affected_versions());
        item.package_in(self.name).map(entry).into_iter().collect()
    }
}

/// Returns how sure it is that a package is the registry's release of that name.
pub fn identity(package: &Package) -> Identity {
    let has = |key| qualifier(package, key).is_some();
    if has(Origin::QUALIFIER) || has(GUESSED_TYPE) {
        Identity::Guessed
    } else if has(PARTIAL) {
        Identity::Partial
    } else {
        Identity::Certain
    }
}

/// Returns the route of a registry's package that needs only one lookup.
pub fn single_lookup_route(lookup: Lookup) -> Route {
    Route { lookups: vec![lookup], subject: Subject::Member }
}
