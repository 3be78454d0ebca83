//! OSV's `GIT` database, whose advisories are filed by source repository.
//!
//! Its ranges are of commits, which an image does not record. Versions come from the affected tags
//! that OSV lists, and from the bounds that it extracted from the CVE before it looked up commits.

use std::cmp::Ordering;

use itertools::Itertools;

use super::extracted::{self, UnknownShape};
use super::projects::Project;
use crate::advisory::osv;
use crate::advisory::range::{Event, Versions};
use crate::advisory::rules::{Completeness, Database, Entry, Lookup, Order};
use crate::ecosystem::advisories::{UPSTREAM_RATINGS, support};
use crate::ecosystem::version::upstream::Version;
use crate::inventory::Ecosystem;

/// The ids of OSS-Fuzz's records start with this prefix.
const FUZZER_PREFIX: &str = "OSV-";

pub struct Git;

pub fn lookup(project: &Project, version: &str) -> Option<Lookup> {
    let runtime = support::runtime(project.name(), version);
    let version =
        Some(version).filter(|it| Git.compare(it, it).is_some()).and_then(canonical_version);
    let lookup = Lookup::new(&Git, &Git, project.name(), version.unwrap_or_default());
    project.has_repository().then_some(Lookup { runtime, ..lookup })
}

impl Order for Git {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        Ecosystem::Generic.compare(left, right)
    }

    /// A record lists hundreds of tags, so versions are normalised first and compared as strings.
    fn is_same(&self, left: &str, right: &str) -> bool {
        left == right
    }
}

impl Database for Git {
    fn name(&self) -> &'static str {
        "GIT"
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    fn completeness(&self) -> Completeness {
        Completeness::Named
    }

    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let repositories = item.ranges.iter().filter_map(|range| range.repo.as_deref());
        let repositories: Vec<_> = repositories.unique().collect();
        let projects =
            repositories.iter().filter_map(|url| Project::at(url)).unique_by(|it| it.name());
        let is_shared =
            repositories.iter().map(|url| Project::at(url).map(Project::name)).unique().count() > 1;
        let entries: Vec<_> =
            projects.filter_map(|it| entry(it, record, item, is_shared)).collect();
        // A record on no known project is still stored, under a name that is never looked up.
        if entries.is_empty() && !repositories.is_empty() {
            return vec![Entry::new("", Versions::default())];
        }
        entries
    }
}

/// `is_shared` is true if the item's tags also come from other projects' repositories.
fn entry(
    project: &Project,
    record: &osv::Record<'_>,
    item: &osv::Item<'_>,
    is_shared: bool,
) -> Option<Entry> {
    let is_own = |range: &&osv::Range<'_>| {
        range.repo.as_deref().and_then(Project::at).is_some_and(|it| it.name() == project.name())
    };
    let own = || item.ranges.iter().filter(is_own);
    let extracted: Result<Vec<_>, UnknownShape> =
        own().map(|range| extracted::ranges(project, range)).flatten_ok().collect();
    let is_unreadable = extracted.is_err();
    let versions = versions(project, item, extracted.unwrap_or_default(), is_shared);
    if versions.is_none() && !is_unreadable {
        return None;
    }
    let mut entry = Entry::new(project.name(), versions.unwrap_or_default());
    let affected = &mut entry.affected;
    if is_unreadable {
        (affected.is_unreadable, affected.possible) = (true, Versions::all());
    } else if record.id.starts_with(FUZZER_PREFIX)
        && own().flat_map(|range| &range.events).all(Event::opens)
    {
        // OSV adds every new tag to a crash whose fix the fuzzer has not found.
        std::mem::swap(&mut affected.versions, &mut affected.possible);
    }
    Some(entry)
}

fn versions(
    project: &Project,
    item: &osv::Item<'_>,
    mut ranges: Vec<Vec<Event>>,
    is_shared: bool,
) -> Option<Versions> {
    if !is_shared {
        ranges.extend(item.version_ranges());
    }
    let mut versions = Versions { ranges, listed: String::new() };
    if !is_shared || versions.ranges.is_empty() {
        let tags = item.versions.iter().filter_map(|tag| project.version_of_tag(tag, is_shared));
        let affected = tags.filter(|tag| !versions.fixes().any(|fix| follows_in_series(tag, fix)));
        let listed = affected.filter_map(canonical_version).unique().join("\n");
        versions.listed = listed;
    }
    (!versions.ranges.is_empty() || !versions.listed.is_empty()).then_some(versions)
}

/// OSV lists a branch's later tags too if it does not see that the fix was backported to it.
fn follows_in_series(tag: &str, fix: &str) -> bool {
    let series = fix.rfind('.').map_or(fix, |dot| &fix[..=dot]);
    tag.replace('_', ".").starts_with(series) && Git.compare(tag, fix).is_some_and(Ordering::is_ge)
}

fn canonical_version(version: &str) -> Option<String> {
    Version::parse(version).map(|version| version.to_string())
}
