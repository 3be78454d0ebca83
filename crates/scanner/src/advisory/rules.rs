//! The traits and types through which an ecosystem takes part in matching.
//!
//! A [`Database`] indexes its records by release line and package name. A package's [`Route`] says
//! where to look for it.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::built::Credit;
use super::osv_export::OsvExport;
use super::publisher::Publisher;
use super::range::{Extent, Versions};
use super::rating::Rating;
use super::support::{ProductVersion, SupportDates};
use super::{FixState, osv};
use crate::inventory::{Os, Package};

/// The advisory databases of all ecosystems, and how to find a package in them.
pub struct AdvisoryRules {
    pub databases: fn() -> Vec<&'static dyn Database>,
    /// Returns the route of a package at a version, or `None` if no advisory is meant to apply.
    pub route: fn(&Package, &str, Option<&Os>) -> Option<Route>,
    /// Returns the built-in dates of end of life.
    pub support_dates: fn() -> &'static SupportDates,
    /// Returns a distribution's release under the name that those dates know it by.
    pub product_of: fn(&Os) -> Option<ProductVersion>,
    /// Returns the licence and the owner of a database or a catalogue, given its name.
    pub credit: fn(&str) -> Credit,
}

/// An order of versions.
pub trait Order: Sync {
    /// Returns `None` if either text is not a valid version in this order.
    fn compare(&self, left: &str, right: &str) -> Option<Ordering>;

    fn is_below(&self, left: &str, right: &str) -> bool {
        self.compare(left, right) == Some(Ordering::Less)
    }

    fn is_same(&self, left: &str, right: &str) -> bool {
        self.compare(left, right) == Some(Ordering::Equal)
    }
}

/// An advisory database: one of OSV's ecosystems, or a distribution's own data.
pub trait Database: Sync {
    fn name(&self) -> &'static str;

    fn publisher(&self) -> &'static dyn Publisher {
        &OsvExport
    }

    /// Names a database that says all that this one does and more, and so replaces it in a feed that
    /// has both.
    fn successor(&self) -> Option<&'static str> {
        None
    }

    /// Whether the database stops tracking a release when its support ends, and goes on with later ones.
    fn drops_releases(&self) -> bool {
        false
    }

    fn completeness(&self) -> Completeness {
        Completeness::AllPackages
    }

    /// Whether the database often leaves a range open although the vulnerability has been fixed.
    fn omits_fixes(&self) -> bool {
        false
    }

    /// Whether OSV publishes this database. If not, a feed that lacks it is not at fault.
    fn is_in_osv(&self) -> bool {
        true
    }

    /// Lists the databases to ask, in order, for the rating of a CVE that this one leaves unrated.
    /// The list is fixed, so that a rating does not depend on what happens to be indexed.
    fn rating_sources(&self) -> &'static [&'static str];

    /// Returns the entries to index for one item of an OSV record's `affected` list.
    fn entries(&self, _record: &osv::Record<'_>, _item: &osv::Item<'_>) -> Vec<Entry> {
        Vec::new()
    }

    /// Whether an entry is about this variant of the package, whichever versions it affects.
    fn concerns(&self, _variant: Option<&str>, _version: &str, _affected: &Affected) -> bool {
        true
    }
}

/// What it means when a database has no advisory on a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// The database covers all packages of its kind, so the package has no known vulnerability.
    AllPackages,
    /// The database covers all packages of each distribution release that it has advisories on.
    /// With `only_fixes`, it leaves out vulnerabilities that have no fix yet.
    Distribution { only_fixes: bool },
    /// The database covers only the projects that it names, so nothing is known of the others.
    Named,
}

/// One row of an index: a package, and what one record says about it.
pub struct Entry {
    /// The release line is a distribution's release, or one stream of updates to it. It is empty in
    /// other databases.
    pub line: String,
    pub name: String,
    pub affected: Affected,
}

/// What a record says about one package.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Affected {
    pub versions: Versions,
    /// The record is unclear about these further versions, so they give possible findings.
    pub possible: Versions,
    /// Whether the record states the versions in a shape that cannot be read.
    pub is_unreadable: bool,
    /// The record is about these variants of the package, where one release line has several.
    pub variants: Vec<String>,
    /// An ecosystem sets only a rating that its database gives in a special way. The rest is filled
    /// in from the record.
    pub rating: Rating,
    /// This says what the publisher means to do about a vulnerability that it has not fixed.
    pub fix_state: Option<FixState>,
    /// These are further ids of the update that fixes the package. They may fix other CVEs too.
    pub updates: Vec<String>,
}

impl Affected {
    /// Whether any of the versions of `extent` from `start` on may be affected.
    pub fn may_overlap(&self, order: &dyn Order, start: &str, extent: &Extent) -> bool {
        [&self.versions, &self.possible].iter().any(|it| it.overlap(order, start, extent))
    }
}

impl Entry {
    pub fn new(name: impl Into<String>, versions: Versions) -> Self {
        let affected = Affected { versions, ..Affected::default() };
        Self { line: String::new(), name: name.into(), affected }
    }
}

/// Where to look for one package's advisories.
pub struct Route {
    /// These are in order of precedence. The package counts as checked if any one can be made.
    pub lookups: Vec<Lookup>,
    pub subject: Subject,
}

/// What a package is, which decides whether it is a gap when no advisories cover it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// The package belongs to a registry or a distribution.
    Member,
    /// The package is a program or a library that goes by its project's name.
    Project,
    /// The package wraps software that the inventory may list too. Wrappers of one `family` are
    /// parts of one product.
    Wrapper { family: String },
    /// The package holds no compiled program.
    Data,
}

/// One place to look for a package.
#[derive(Clone)]
pub struct Lookup {
    pub database: &'static dyn Database,
    pub order: &'static dyn Order,
    pub line: String,
    /// The package may be listed under these names. Each comes with the version to compare.
    pub names: Vec<(String, String)>,
    pub extent: Extent,
    pub variant: Option<String>,
    pub role: Role,
    pub identity: Identity,
    /// The lookup stands in for this line, which the database has dropped.
    pub borrower: Option<String>,
    /// This is set if the package is a runtime whose support ends.
    pub runtime: Option<ProductVersion>,
}

/// How surely a package is the software that advisories mean by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    Certain,
    /// The package is only a part of that software, and may lack the vulnerable code. Its findings
    /// are marked `possible`, and the result still counts as complete.
    Partial,
    /// The advisories may be about other software. Findings are marked `possible` and make the
    /// result incomplete, and reports of malware are left out.
    Guessed,
}

/// How a lookup's results combine with those of the package's later lookups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The lookup gives findings.
    Adds,
    /// The lookup gives findings, and what it calls fixed is fixed whatever later lookups say.
    Decides,
    /// The lookup gives no findings, and only says what is fixed.
    Clears,
    /// The lookup decides, but has only a rebuilder's own patches, and leaves the rest to later ones.
    Amends,
    /// The lookup gives possible findings, since it is about a whole that the package is part of.
    Suggests,
    /// The lookup gives possible findings without a fix, since it is about another build of the
    /// software.
    Borrows,
}

impl Role {
    /// Whether a package counts as checked by such a lookup alone.
    pub(super) fn covers(self) -> bool {
        matches!(self, Self::Adds | Self::Decides)
    }

    /// Whether what the lookup calls fixed is fixed whatever later lookups say.
    pub(super) fn overrules(self) -> bool {
        matches!(self, Self::Decides | Self::Clears | Self::Amends)
    }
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
            extent: Extent::Exact,
            variant: None,
            role: Role::Adds,
            identity: Identity::Certain,
            borrower: None,
            runtime: None,
        }
    }
}

/// Lists the rows of a table of databases, as an ecosystem's descriptor gives them.
pub fn databases<T: Database>(table: &'static [T]) -> Vec<&'static dyn Database> {
    table.iter().map(|database| database as _).collect()
}
