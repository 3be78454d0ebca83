//! The dump of a registry whose records need no rule of their own.

use crate::advisory::osv;
use crate::advisory::rules::{Dump, Entry, Lookup, Order, Route, Subject};
use crate::inventory::{Ecosystem, Package};

pub struct Language {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    pub order: &'static dyn Order,
}

impl Language {
    pub fn route(&'static self, package: &Package, version: &str) -> Route {
        member(Lookup::new(self, self.order, self.ecosystem.normalize(&package.name), version))
    }
}

impl Dump for Language {
    fn name(&self) -> &'static str {
        self.name
    }

    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let entry =
            |(name, _)| Entry::new(self.ecosystem.normalize(name), item.affected_versions());
        item.package_in(self.name).map(entry).into_iter().collect()
    }
}

/// The route of a package that is listed in one place.
pub fn member(lookup: Lookup) -> Route {
    Route { lookups: vec![lookup], subject: Subject::Member }
}
