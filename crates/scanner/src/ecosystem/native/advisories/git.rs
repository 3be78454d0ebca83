//! OSV's dump by repository.
//!
//! Its ranges are of commits, which an image does not tell. Versions come from the affected tags
//! that OSV lists, and from the bounds that it extracted from the CVE before it looked up commits.

use std::cmp::Ordering;

use itertools::Itertools;
use serde::Deserialize;

use super::projects::Project;
use crate::advisory::osv;
use crate::advisory::range::{Event, Versions, without_open_end};
use crate::advisory::rules::{Dump, Entry, Lookup, Order, Scope};
use crate::ecosystem::version::upstream::Version;
use crate::inventory::Ecosystem;

/// The shortest abbreviation of a commit's hash.
const HASH_DIGITS: usize = 7;

pub struct Git;

#[derive(Deserialize)]
struct Extracted {
    #[serde(alias = "versions")]
    extracted_events: Vec<Event>,
}

pub fn lookup(project: &Project, version: &str) -> Option<Lookup> {
    let version = Some(version).filter(|it| Git.compare(it, it).is_some()).and_then(spelling);
    project
        .has_repository()
        .then(|| Lookup::new(&Git, &Git, project.name(), version.unwrap_or_default()))
}

impl Order for Git {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        Ecosystem::Generic.compare(left, right)
    }

    /// A record lists hundreds of tags, so they and the installed version come in one spelling.
    fn is_same(&self, left: &str, right: &str) -> bool {
        left == right
    }
}

impl Dump for Git {
    fn name(&self) -> &'static str {
        "GIT"
    }

    fn scope(&self) -> Scope {
        Scope::Named
    }

    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let repositories = item.ranges.iter().filter_map(|range| range.repo.as_deref());
        let repositories: Vec<_> = repositories.unique().collect();
        let projects =
            repositories.iter().filter_map(|url| Project::at(url)).unique_by(|it| it.name());
        let is_shared =
            repositories.iter().map(|url| Project::at(url).map(Project::name)).unique().count() > 1;
        let entries =
            projects.filter_map(|it| Some(Entry::new(it.name(), versions(it, item, is_shared)?)));
        let entries: Vec<_> = entries.collect();
        // Any other record is still an advisory of this dump, under a name that is never asked for.
        match repositories.first() {
            Some(&url) if entries.is_empty() => vec![Entry::new(url, Versions::default())],
            _ => entries,
        }
    }
}

/// `is_shared` is for an item whose tags come from other projects' repositories too.
fn versions(project: &Project, item: &osv::Item<'_>, is_shared: bool) -> Option<Versions> {
    let is_own = |range: &&osv::Range<'_>| {
        range.repo.as_deref().and_then(Project::at).is_some_and(|it| it.name() == project.name())
    };
    let own = item.ranges.iter().filter(is_own);
    let mut ranges: Vec<_> = own.filter_map(|range| extracted(project, range)).collect();
    if !is_shared {
        ranges.extend(item.version_ranges());
    }
    let mut versions = Versions { ranges, listed: String::new() };
    if !is_shared || versions.ranges.is_empty() {
        let tags = item.versions.iter().filter_map(|tag| project.version_of_tag(tag, is_shared));
        let affected = tags.filter(|tag| !versions.fixes().any(|fix| follows_in_series(tag, fix)));
        let listed = affected.filter_map(spelling).unique().join("\n");
        versions.listed = listed;
    }
    (!versions.ranges.is_empty() || !versions.listed.is_empty()).then_some(versions)
}

/// The bounds as the CVE states them, unless one of them is no version.
fn extracted(project: &Project, range: &osv::Range<'_>) -> Option<Vec<Event>> {
    let mut events = range.database_specific.read::<Extracted>()?.extracted_events;
    for bound in events.iter_mut().map(Event::version_mut) {
        let is_hash = bound.len() >= HASH_DIGITS && bound.chars().all(|c| c.is_ascii_hexdigit());
        *bound = project.version_of_tag(bound, false).filter(|_| !is_hash)?.replace('_', ".");
    }
    // The fix may be known as a commit alone, and the tags then say where the range ends.
    if !range.events.iter().all(Event::opens) {
        events = without_open_end(events);
    }
    Some(events).filter(|events| !events.is_empty())
}

/// OSV lists a branch's later tags too if it does not see that the fix was backported to it.
fn follows_in_series(tag: &str, fix: &str) -> bool {
    let series = fix.rfind('.').map_or(fix, |dot| &fix[..=dot]);
    tag.replace('_', ".").starts_with(series) && Git.compare(tag, fix).is_some_and(Ordering::is_ge)
}

fn spelling(version: &str) -> Option<String> {
    Version::parse(version).map(|version| version.to_string())
}
