//! The advisory databases of Linux distributions.

use serde::Deserialize;

use super::qualifier;
use super::rebuilder::original_name;
use crate::advisory::osv;
use crate::advisory::publisher::{OsvExport, Publisher};
use crate::advisory::range::{Event, Versions};
use crate::advisory::rating::severity_named;
use crate::advisory::rules::{Affected, Completeness, Database, Entry, Lookup, Order, Role};
use crate::inventory::{Os, Package};

/// A distribution's advisory database, and the rules for finding a package in it.
pub struct Distribution {
    pub name: &'static str,
    /// The database covers the systems that have one of these `ID`s in os-release.
    pub systems: &'static [&'static str],
    pub order: &'static dyn Order,
    pub names: PackageNaming,
    pub releases: ReleaseScheme,
    /// Whether the distribution publishes an advisory only when it has shipped the fix.
    pub only_fixes: bool,
    pub variants: Option<Variants>,
    /// This is set if the distribution publishes in a format of its own, and not in OSV's.
    pub publisher: Option<&'static dyn Publisher>,
    /// Whether OSV publishes the database. If not, a feed need not have it.
    pub is_in_osv: bool,
    pub successor: Option<&'static str>,
    pub drops_releases: bool,
    pub rating_sources: &'static [&'static str],
    pub base: Option<Base>,
}

/// The distribution that a hardened image takes its other packages from.
#[derive(Clone, Copy)]
pub struct Base {
    pub distribution: &'static Distribution,
    /// Every package built for the hardened image has this word in its version or maintainer.
    pub mark: &'static str,
}

/// Whether a database's advisories name binary packages, source packages or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PackageNaming {
    Binary,
    Source,
    Both,
}

/// Release lines, in order of precedence. A line is one release, or one stream of updates to it.
pub type ReleaseLines = Vec<(String, Role)>;

/// The functions that find the release line of a package and of an advisory.
#[derive(Clone, Copy)]
pub struct ReleaseScheme {
    /// Returns the lines that apply to a package, given its system and its version.
    pub of_package: fn(&Os, &str) -> Option<ReleaseLines>,
    /// Returns the line for the text after the colon in a record's ecosystem, or `None` if the
    /// record is about another product.
    pub of_record: fn(&str) -> Option<String>,
}

/// The functions that tell apart a package's variants, such as architectures, in one release line.
#[derive(Clone, Copy)]
pub struct Variants {
    pub of_package: fn(&Package) -> Option<String>,
    pub of_record: fn(&osv::Record<'_>, &osv::Item<'_>) -> Vec<String>,
    pub concerns: fn(Option<&str>, &str, &Affected) -> bool,
}

pub const ROLLING: ReleaseScheme = ReleaseScheme {
    of_package: |_, _| single_line(Some(String::new())),
    of_record: |_| Some(String::new()),
};
pub const MAJOR: ReleaseScheme =
    ReleaseScheme { of_package: |os, _| single_line(major(os)), of_record: |it| components(it, 1) };

/// These variants suit a distribution whose records may each be about one processor architecture.
pub const ARCHITECTURES: Variants = Variants {
    of_package: |package| processor(&qualifier(package, "arch")?),
    of_record: |_, item| item.architecture().and_then(processor).into_iter().collect(),
    concerns: |own, _, affected| {
        own.is_none_or(|own| affected.variants.iter().all(|stated| stated == own))
    },
};
/// A distribution that copies the NVD's scores lacks only the newest, which these databases supply.
pub const RECENT_RATINGS: &[&str] = &["Bitnami"];

/// The fields of a record in which distributions put their own severity.
#[derive(Deserialize)]
struct Urgency {
    urgency: Option<String>,
    ubuntu_priority: Option<String>,
}

impl Distribution {
    pub fn covers(&self, os: &Os) -> bool {
        self.systems.iter().any(|id| os.id.eq_ignore_ascii_case(id))
    }

    pub fn lookups(&'static self, package: &Package, version: &str, os: &Os) -> Vec<Lookup> {
        let template = Lookup {
            names: self.names.of(package, version),
            variant: self.variants.and_then(|variants| (variants.of_package)(package)),
            ..Lookup::new(self, self.order, "", "")
        };
        let lines = (self.releases.of_package)(os, version).unwrap_or_default();
        let own = lines.into_iter().map(|(line, role)| Lookup { line, role, ..template.clone() });
        let texts = [Some(version), package.supplier.as_deref()];
        let has_mark = |mark| texts.iter().flatten().any(|it| it.to_lowercase().contains(mark));
        let Some(base) = self.base.filter(|base| !has_mark(base.mark)) else {
            return own.collect();
        };
        let amendments = own.map(|lookup| Lookup { role: Role::Amends, ..lookup });
        amendments.chain(base.distribution.lookups(package, version, os)).collect()
    }
}

impl Database for Distribution {
    fn name(&self) -> &'static str {
        self.name
    }

    fn publisher(&self) -> &'static dyn Publisher {
        self.publisher.unwrap_or(&OsvExport)
    }

    fn successor(&self) -> Option<&'static str> {
        self.successor
    }

    fn drops_releases(&self) -> bool {
        self.drops_releases
    }

    fn completeness(&self) -> Completeness {
        Completeness::Distribution { only_fixes: self.only_fixes }
    }

    fn is_in_osv(&self) -> bool {
        self.is_in_osv
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        self.rating_sources
    }

    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, suffix)) = item.package_in(self.name) else { return Vec::new() };
        let Some(line) = (self.releases.of_record)(suffix) else { return Vec::new() };
        let mut entry = Entry { line, ..entry(name, record, item) };
        entry.affected.variants =
            self.variants.map(|it| (it.of_record)(record, item)).unwrap_or_default();
        vec![entry]
    }

    fn concerns(&self, variant: Option<&str>, version: &str, affected: &Affected) -> bool {
        self.variants.is_none_or(|variants| (variants.concerns)(variant, version, affected))
    }
}

/// Installed packages leave out an epoch of zero.
pub fn without_zero_epoch(version: &str) -> &str {
    version.strip_prefix("0:").unwrap_or(version)
}

/// Builds an entry from the parts of a record that all distributions write alike.
pub fn entry(name: &str, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Entry {
    let mut ranges = item.version_ranges();
    for version in ranges.iter_mut().flatten().map(Event::version_mut) {
        *version = without_zero_epoch(version).to_owned();
    }
    // A distribution's version lists only repeat its ranges, and make up most of its database.
    let listed = if ranges.is_empty() { item.versions.join("\n") } else { String::new() };
    let mut entry = Entry::new(name, Versions { ranges, listed });
    let urgency =
        item.ecosystem_specific.read().and_then(|it: Urgency| it.urgency.or(it.ubuntu_priority));
    // Red Hat's rebuilders put the severity in the summary: "Important: openssl security update".
    let heading = record.summary.as_ref().and_then(|it| Some(it.split_once(':')?.0));
    entry.affected.rating.stated =
        urgency.as_deref().into_iter().chain(heading).find_map(severity_named);
    entry
}

impl PackageNaming {
    /// Returns the names under which advisories may list `package`, with the version to compare.
    pub fn of(self, package: &Package, version: &str) -> Vec<(String, String)> {
        let named =
            |name: &str, version: &str| (original_name(name).to_owned(), version.to_owned());
        let binary = named(&package.name, version);
        let Some(source) = package.source.as_ref().filter(|_| self != Self::Binary) else {
            return vec![binary];
        };
        let source_version = source.version.as_deref().unwrap_or(version);
        if self == Self::Source {
            return vec![named(&source.name, source_version)];
        }
        // A source rpm's name omits its epoch, which is the binary's only if the versions agree.
        let agrees = version.rsplit(':').next() == source_version.rsplit(':').next();
        let source = (agrees && source.name != package.name).then(|| named(&source.name, version));
        std::iter::once(binary).chain(source).collect()
    }
}

/// Returns the canonical name of an architecture, or `None` for a source package and for one that
/// runs anywhere.
fn processor(architecture: &str) -> Option<String> {
    match architecture {
        "source" | "src" | "all" | "any" | "noarch" => None,
        "amd64" => Some("x86_64".into()),
        "arm64" => Some("aarch64".into()),
        other => Some(other.into()),
    }
}

/// Returns the lines of a system that has only one release line.
pub fn single_line(line: Option<String>) -> Option<ReleaseLines> {
    line.map(|line| vec![(line, Role::Adds)])
}

pub fn major(os: &Os) -> Option<String> {
    components(os.version.as_ref()?, 1)
}

pub fn minor(os: &Os) -> Option<String> {
    components(os.version.as_ref()?, 2)
}

/// Returns the first `count` components of a release, such as `3.18` for `3.18.4`.
pub fn components(release: &str, count: usize) -> Option<String> {
    let release = release.split(':').next().filter(|release| !release.is_empty())?;
    Some(release.split('.').take(count).collect::<Vec<_>>().join("."))
}
