//! Bitnami's advisory database. It names upstream releases, so it applies to anyone's build.

use std::sync::LazyLock;

use super::description::described_fixes;
use super::javafx::{self, JAVAFX};
use crate::advisory::osv;
use crate::advisory::range::Event;
use crate::advisory::rules::{Affected, Database, Entry, Lookup, Order};
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::ecosystem::advisories::support::{self, JAVA_NAMES};
use crate::ecosystem::data;
use crate::inventory::Ecosystem;

pub(super) const ORDER: &dyn Order = &Ecosystem::Bitnami;
static UNSTATED_FIXES: LazyLock<Vec<[&str; 3]>> =
    LazyLock::new(|| data::rows(include_str!("bitnami_fixes.tsv")));

pub struct Bitnami;

pub fn lookup(name: &str, version: &str) -> Lookup {
    let modern = JAVA_NAMES.contains(&name).then(|| modern_java(version)).flatten();
    let version = modern.as_deref().unwrap_or(version);
    Lookup {
        runtime: support::runtime(name, version),
        ..Lookup::new(&Bitnami, ORDER, name, version)
    }
}

impl Database for Bitnami {
    fn name(&self) -> &'static str {
        "Bitnami"
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    fn omits_fixes(&self) -> bool {
        true
    }

    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let mut versions = item.affected_versions();
        let bounds = versions.ranges.iter().flatten().map(Event::version);
        let bounds: Vec<_> = bounds.filter(|&bound| bound != "0").collect();
        let fixes = described_fixes(name, &bounds, record.details.as_deref().unwrap_or_default());
        let unstated =
            UNSTATED_FIXES.iter().filter(|[id, ..]| *id == record.id).map(|[_, fix, _]| *fix);
        let fixes: Vec<_> = fixes.iter().map(String::as_str).chain(unstated).collect();
        for events in &mut versions.ranges {
            close_open_range(events, &fixes);
        }
        let mut entry = Entry::new(name, versions.clone());
        entry.affected.versions.exclude_backports(ORDER, &fixes);
        // Where the description and the range disagree, either may be the one that is wrong.
        if entry.affected.versions.fixes().count() > versions.fixes().count() {
            entry.affected.possible = versions;
        }
        if JAVA_NAMES.contains(&name) && javafx::is_subject_of(record) {
            entry.affected.variants.push(JAVAFX.to_owned());
        }
        vec![entry]
    }

    fn concerns(&self, variant: Option<&str>, _: &str, affected: &Affected) -> bool {
        affected.variants.iter().all(|needed| Some(needed.as_str()) == variant)
    }
}

/// Ends an open range at the highest of `fixes`.
fn close_open_range(events: &mut Vec<Event>, fixes: &[&str]) {
    // A fix below the start ends nothing.
    if let [.., Event::Introduced(start), Event::Fixed(fix)] = &events[..]
        && ORDER.is_below(fix, start)
    {
        events.pop();
    }
    let Some(Event::Introduced(start)) = events.last() else { return };
    let later = fixes.iter().filter(|fix| ORDER.is_below(start, fix));
    let highest = later.reduce(|a, b| if ORDER.is_below(a, b) { b } else { a });
    events.extend(highest.map(|&fix| Event::Fixed(fix.to_owned())));
}

/// Converts an old Java version: `1.8.0_392-b08`, `1.8.392` and `8u392` all become `8.0.392`.
fn modern_java(version: &str) -> Option<String> {
    let version = version.split(['-', '+']).next()?;
    let (major, update) =
        version.split_once('u').or_else(|| version.strip_prefix("1.")?.split_once('.'))?;
    Some(format!("{major}.0.{}", update.rsplit(['_', '.']).next()?))
}
