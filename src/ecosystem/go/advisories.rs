//! The advisories on Go modules.
//!
//! Many programs number their releases in a way that Go's module system rejects. The database
//! then calls every version affected, and gives the real bounds as `custom_ranges`.

use serde::Deserialize;

use crate::advisory::osv;
use crate::advisory::range::{Event, Versions, without_open_end};
use crate::advisory::rules::{Dump, Entry, Lookup, Route};
use crate::ecosystem::advisories::language::member;
use crate::inventory::{Ecosystem, Package};

/// How the version of a commit without a release begins.
const UNRELEASED: &str = "0.0.0-";

pub struct Go;

#[derive(Deserialize)]
struct Custom {
    custom_ranges: Vec<CustomRange>,
}

#[derive(Deserialize)]
struct CustomRange {
    events: Vec<Event>,
}

impl Dump for Go {
    fn name(&self) -> &'static str {
        "Go"
    }

    fn entries(&self, _: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let mut versions = item.affected_versions();
        let custom = item.ecosystem_specific.read().map(|it: Custom| it.custom_ranges);
        if let Some(custom) = custom.filter(|ranges| !ranges.is_empty()) {
            add_custom(&mut versions, custom);
        }
        vec![Entry::new(name, versions)]
    }
}

fn add_custom(versions: &mut Versions, custom: Vec<CustomRange>) {
    let dates_commits = versions.fixes().any(|fix| fix.starts_with(UNRELEASED));
    versions.ranges = versions.ranges.drain(..).map(without_open_end).collect();
    for CustomRange { mut events } in custom {
        // Where the standard range tells the fixed commits, the custom one is only for releases.
        for start in events.iter_mut().filter(|event| event.opens()).map(Event::version_mut) {
            if dates_commits && start == "0" {
                "0.0.0".clone_into(start);
            }
        }
        versions.ranges.push(events);
    }
}

pub fn route(package: &Package, version: &str) -> Route {
    member(Lookup::new(&Go, &Ecosystem::Golang, &package.name, version))
}
