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

/// etcd's advisories are filed under whichever of its module paths their author chose. Each row has
/// the modules that hold its server, and further paths whose advisories are about them.
const ETCD_PATHS: [(&[&str], &[&str]); 2] = [
    (
        &["go.etcd.io/etcd/server/v3", "go.etcd.io/etcd", "github.com/coreos/etcd"],
        &["go.etcd.io/etcd", "go.etcd.io/etcd/v3", "github.com/etcd-io/etcd"],
    ),
    // Before 3.5, one module held the server and the client.
    (
        &["go.etcd.io/etcd", "github.com/coreos/etcd"],
        &[
            "go.etcd.io/etcd/server/v3",
            "go.etcd.io/etcd/client/v3",
            "go.etcd.io/etcd/client/pkg/v3",
        ],
    ),
];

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
        } else if is_unbounded(&versions.ranges.concat())
            && let Some(ranges) = ranges_with_major(record, name)
        {
            versions.ranges = ranges;
        }
        vec![Entry::new(name, versions)]
    }
}

fn is_unbounded(events: &[Event]) -> bool {
    matches!(events, [Event::Introduced(zero)] if zero == "0")
}

/// A program may have released major version 3 under a path without `/v3`. Its bounds are then given
/// only for the path with that ending. They say nothing of other major versions.
fn ranges_with_major(record: &osv::Record<'_>, module: &str) -> Option<Vec<Vec<Event>>> {
    let majors = record.affected.iter().filter_map(|item| {
        let (name, _) = item.package_in(Go.name())?;
        Some((name.strip_prefix(module)?.strip_prefix("/v")?.parse::<u16>().ok()?, item))
    });
    let (major, item) = majors.exactly_one().ok()?;
    let custom = custom_events(item);
    let mut ranges = if custom.is_empty() { item.version_ranges() } else { vec![custom] };
    ranges.iter().flatten().next()?;
    let [start, end] = [0, 1].map(|later| format!("{}.0.0-0", u32::from(major) + later));
    ranges.push(vec![Event::Introduced("0".into()), Event::Limit(start)]);
    ranges.push(vec![Event::Introduced(end)]);
    Some(ranges)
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
    if !custom.is_empty() && is_unbounded(&standard) {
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
    // A program that only imports an old etcd has it at a pseudo-version, or as `+incompatible`.
    let is_release = version.starts_with("v3.") && !version.ends_with("+incompatible");
    let rows = ETCD_PATHS.iter().filter(|(own, _)| is_release && own.contains(&&*package.name));
    let names = rows.flat_map(|(_, further)| further.iter().copied()).chain([&*package.name]);
    let names = names.unique().map(|name| (name.to_owned(), version.to_owned())).collect();
    let lookup = Lookup::new(&Go, &Ecosystem::Golang, "", "");
    single_lookup_route(Lookup { names, identity: identity(package), ..lookup })
}
