//! The advisories on Go modules.
//!
//! Many programs number their releases in a way that Go's module system rejects. The database moves
//! such bounds to `custom_ranges`. An affected range may then begin in one list and end in the
//! other, or in another item on the same module. A list may also begin at zero only because its
//! real start is missing.

use itertools::Itertools;
use serde::Deserialize;

use crate::advisory::osv;
use crate::advisory::range::Event;
use crate::advisory::rules::{Database, Entry, Lookup, Order, Route};
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::ecosystem::advisories::language::{identity, single_lookup_route};
use crate::inventory::{Ecosystem, Package};

/// Commits without a release have versions just below this, such as `0.0.0-20240403-0e7f2b5b`.
const FIRST_RELEASE: &str = "0.0.0";

/// OSV's database of advisories on Go modules.
pub struct Go;

#[derive(Deserialize)]
struct EcosystemSpecific {
    custom_ranges: Vec<CustomRange>,
}

#[derive(Deserialize)]
struct CustomRange {
    events: Vec<Event>,
}

impl Database for Go {
    fn name(&self) -> &'static str {
        "Go"
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        UPSTREAM_RATINGS
    }

    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let mut versions = item.affected_versions();
        let on_module = || {
            record
                .affected
                .iter()
                .filter(|it| it.package_in(self.name()).is_some_and(|it| it.0 == name))
        };
        if on_module().any(|it| !custom_events(it).is_empty()) {
            let events =
                on_module().flat_map(|it| [it.version_ranges().concat(), custom_events(it)]);
            let ends = events.flatten().filter(|event| !event.opens()).collect_vec();
            versions.ranges = reconcile(versions.ranges.concat(), custom_events(item), &ends);
        }
        vec![Entry::new(name, versions)]
    }
}

/// Returns the events in `custom_ranges`, except upper bounds such as `edge-24.6.2` that are not
/// versions.
fn custom_events(item: &osv::Item<'_>) -> Vec<Event> {
    let ranges = item.ecosystem_specific.read().map(|it: EcosystemSpecific| it.custom_ranges);
    let events = ranges.into_iter().flatten().flat_map(|range| range.events);
    events
        .filter(|it| it.opens() || Ecosystem::Golang.is_same(it.version(), it.version()))
        .collect()
}

/// Completes the standard and the custom range from each other. `ends` holds every upper bound that
/// the record gives for the module.
fn reconcile(mut standard: Vec<Event>, mut custom: Vec<Event>, ends: &[Event]) -> Vec<Vec<Event>> {
    let is_commit =
        |event: &Event| event.version() != "0" && is_below(event.version(), FIRST_RELEASE);
    let real_start = if standard.iter().any(is_commit) {
        Some(FIRST_RELEASE)
    } else {
        standard.first().map(Event::version)
    };
    if let (Some(start), [Event::Introduced(zero), end, ..]) = (real_start, &mut custom[..])
        && zero == "0"
        && is_below(start, end.version())
    {
        start.clone_into(zero);
    }
    if !custom.is_empty() && matches!(&standard[..], [Event::Introduced(zero)] if zero == "0") {
        // Bounds on releases say nothing about untagged commits, so those stay affected unless an
        // upper bound is a commit.
        let commits = [standard.remove(0), Event::Limit(FIRST_RELEASE.into())];
        standard.extend(commits.into_iter().filter(|_| !ends.iter().any(is_commit)));
    }
    vec![closed(standard, ends), closed(custom, ends)]
}

/// Ends an open range at the nearest of `ends` above its start.
fn closed(mut events: Vec<Event>, ends: &[Event]) -> Vec<Event> {
    if let Some(Event::Introduced(start)) = events.last() {
        let later = ends.iter().filter(|end| is_below(start, end.version()));
        let nearest = later.reduce(|a, b| if is_below(b.version(), a.version()) { b } else { a });
        events.extend(nearest.cloned());
    }
    events
}

fn is_below(left: &str, right: &str) -> bool {
    left == "0" || Ecosystem::Golang.is_below(left, right)
}

pub fn standard_library(version: &str) -> Lookup {
    Lookup::new(&Go, &Ecosystem::Golang, "stdlib", version)
}

pub fn route(package: &Package, version: &str) -> Route {
    let lookup = Lookup::new(&Go, &Ecosystem::Golang, &package.name, version);
    single_lookup_route(Lookup { identity: identity(package), ..lookup })
}
