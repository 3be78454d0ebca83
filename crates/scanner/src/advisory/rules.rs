//! What matching asks of an ecosystem.
//!
//! A [`Database`] files what its records say under a line of releases and a name. A package's
//! [`Route`] says where to look for it.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::osv;
use super::range::Versions;
use super::rating::Rating;
use crate::inventory::{Os, Package};

/// The table of ecosystems.
pub struct AdvisoryRules {
    pub databases: fn() -> Vec<&'static dyn Database>,
    /// The route of a package at a version. `None` if no advisory is meant to apply to it.
    pub route: fn(&Package, &str, Option<&Os>) -> Option<Route>,
}

/// An order of versions.
pub trait Order: Sync {
    /// `None` if either text has no place in the order.
    fn compare(&self, left: &str, right: &str) -> Option<Ordering>;

    fn is_below(&self, left: &str, right: &str) -> bool {
        self.compare(left, right) == Some(Ordering::Less)
    }

    fn is_same(&self, left: &str, right: &str) -> bool {
        self.compare(left, right) == Some(Ordering::Equal)
    }
}

/// One of OSV's ecosystems.
pub trait Database: Sync {
    /// Also its folder in a feed.
    fn name(&self) -> &'static str;

    fn completeness(&self) -> Completeness {
        Completeness::Whole
    }

    /// Whether it often leaves a range open although the flaw has been fixed.
    fn loses_ends(&self) -> bool {
        false
    }

    /// Whether OSV publishes it. If not, a feed that lacks it is not at fault.
    fn is_in_osv(&self) -> bool {
        true
    }

    /// The databases to ask, in this order, for the rating of a CVE that this one leaves unrated. The
    /// list is fixed, so that a rating does not depend on what happens to be indexed.
    fn rating_sources(&self) -> &'static [&'static str];

    /// What to index of one item of a record.
    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry>;

    /// Whether an entry is about this variant of the package, whichever versions it affects.
    fn concerns(&self, _variant: Option<&str>, _version: &str, _affected: &Affected) -> bool {
        true
    }
}

/// What a database's silence about a package means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// It covers all packages of its kind, so there is no known flaw.
    Whole,
    /// The same, for as long as it has advisories on the package's release.
    Distribution { only_fixes: bool },
    /// It covers only the projects that it names, so silence means nothing.
    Named,
}

pub struct Entry {
    /// A distribution's release, or one stream of updates to it. Otherwise empty.
    pub line: String,
    pub name: String,
    pub affected: Affected,
}

/// What a record says of one package.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Affected {
    pub versions: Versions,
    /// Further versions, about which the record leaves a doubt. They give possible findings.
    pub possible: Versions,
    /// Whether the record states the versions in a shape that cannot be read.
    pub is_unreadable: bool,
    /// The variants of the package that it is about, where one line has several.
    pub variants: Vec<String>,
    /// Only what the database states in a way of its own. The rest is filled in from the record.
    pub rating: Rating,
}

impl Affected {
    pub fn may_contain(&self, order: &dyn Order, version: &str) -> bool {
        self.versions.contain(order, version) || self.possible.contain(order, version)
    }
}

impl Entry {
    pub fn new(name: impl Into<String>, versions: Versions) -> Self {
        let affected = Affected { versions, ..Affected::default() };
        Self { line: String::new(), name: name.into(), affected }
    }
}

pub struct Route {
    /// In order of precedence. The package counts as checked if any one can be made.
    pub lookups: Vec<Lookup>,
    pub subject: Subject,
}

/// What a package is, which decides whether it is a gap when no advisories cover it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// One of a registry's or a distribution's packages.
    Member,
    /// A program or a library under its project's name.
    Project,
    /// A package around software that may be listed too. A family's members are parts of one
    /// product.
    Wrapper { family: String },
    /// It holds no compiled program.
    Data,
}

/// One place to look for a package.
#[derive(Clone)]
pub struct Lookup {
    pub database: &'static dyn Database,
    pub order: &'static dyn Order,
    pub line: String,
    /// The names under which it may be listed, each with the version to compare.
    pub names: Vec<(String, String)>,
    pub variant: Option<String>,
    pub role: Role,
    pub identity: Identity,
}

/// How surely a package is the software that advisories mean by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    Certain,
    /// The package is only a part of that software, and may lack the flawed code. Its findings are
    /// possible ones, and leave no gap.
    Partial,
    /// The advisories may be about other software. Findings are possible ones and leave a gap, and
    /// reports of malware are left out.
    Guessed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// It gives findings.
    Adds,
    /// It gives findings, and what it calls fixed is fixed whatever later lookups say.
    Decides,
    /// It only tells what is fixed.
    Clears,
}

impl Lookup {
    pub fn new(
        database: &'static dyn Database,
        order: &'static dyn Order,
        name: impl Into<String>,
        version: impl Into<String>,
    ) -> Self {
        let (line, names) = (String::new(), vec![(name.into(), version.into())]);
        Self {
            database,
            order,
            line,
            names,
            variant: None,
            role: Role::Adds,
            identity: Identity::Certain,
        }
    }
}

/// Lists the rows of a table of databases, as an ecosystem's descriptor gives them.
pub fn databases<T: Database>(table: &'static [T]) -> Vec<&'static dyn Database> {
    table.iter().map(|database| database as _).collect()
}
