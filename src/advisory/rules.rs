//! What matching asks of an ecosystem.

use std::cmp::Ordering;

use crate::inventory::{Ecosystem, Os, Package};

/// An order of versions.
pub trait Order: Sync {
    /// `None` if either text has no place in the order.
    fn compare(&self, left: &str, right: &str) -> Option<Ordering>;
    /// Whether two versions are on one line of releases.
    fn can_upgrade(&self, _installed: &str, _fix: &str) -> bool {
        true
    }
}

/// One of OSV's ecosystems.
pub trait Dump: Sync {
    /// Also its folder in a feed.
    fn name(&self) -> &'static str;
    fn ecosystem(&self) -> Ecosystem;
    fn order(&self) -> &dyn Order;
    /// The release that an image's packages are listed under, if this dump covers them.
    fn release_of(&self, os: Option<&Os>) -> Option<String>;
    /// The release that follows the colon in a record's ecosystem. `None` for another product.
    fn release_named(&self, suffix: &str) -> Option<String>;
    /// The names under which a record's package is indexed.
    fn index_names(&self, name: &str) -> Vec<String>;
    /// The names under which advisories may list `package`, each with the version to compare.
    fn identities<'a>(&self, package: &'a Package, version: &'a str) -> Vec<(String, &'a str)>;
}

/// The table of ecosystems.
pub struct Rules {
    pub dumps: fn() -> Vec<&'static dyn Dump>,
    /// The ecosystem whose advisories may name a package, if its own apply at all.
    pub ecosystem_of: fn(&Package) -> Option<Ecosystem>,
    /// The ecosystem of packages that no database names.
    pub unlisted: Ecosystem,
}

impl Rules {
    /// The dump that covers an image's packages of one ecosystem, and their release in it.
    pub fn covering(&self, of: Ecosystem, os: Option<&Os>) -> Option<(&'static dyn Dump, String)> {
        let mut dumps = (self.dumps)().into_iter().filter(|dump| dump.ecosystem() == of);
        dumps.find_map(|dump| Some((dump, dump.release_of(os)?)))
    }
}
