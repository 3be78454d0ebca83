//! A package that is known only by a range of versions.

use layerprint_scanner::advisory::State;
use layerprint_scanner::inventory::{Package, VersionRange};
use serde_json::json;

use super::clearance::{assert_clear, assert_gap};
use crate::support::feeds::{Folder, advisory, described, package, with};

/// An empty bound is absent.
fn within(purl: &str, at_least: &str, below: &str) -> Package {
    let bound = |version: &str| (!version.is_empty()).then(|| version.to_owned());
    Package { version_range: VersionRange::new(bound(at_least), bound(below)), ..package(purl) }
}

fn feed(events: &str) -> Folder {
    Folder::of("npm", &[advisory("A", "npm", "demo", events)])
}

#[test]
fn an_advisory_is_cleared_certain_or_possible_by_how_much_of_the_range_it_affects() {
    let feed = feed("introduced=1.2.0 fixed=1.4.0 introduced=2.0.0 fixed=2.1.0");
    for (at_least, below) in [("", "1.2.0"), ("1.4.0", "2.0.0"), ("2.1.0", "")] {
        assert_clear(&feed.assess(None, &[within("pkg:npm/demo", at_least, below)]));
    }
    let covered = feed.assess(None, &[within("pkg:npm/demo", "1.2.0", "1.4.0")]);
    assert_eq!(described(&covered), ["A Unrated 1.4.0"]);
    assert_eq!(covered.findings[0].version, ">=1.2.0,<1.4.0");
    assert_eq!(covered.summary.state, State::Current);
    for (at_least, below, fix) in
        [("", "1.3.0", "1.4.0"), ("1.3.0", "1.4.1", "1.4.0"), ("1.3.0", "", "2.1.0")]
    {
        let undecided = feed.assess(None, &[within("pkg:npm/demo", at_least, below)]);
        assert_eq!(described(&undecided), [format!("A? Unrated {fix}")]);
        assert_gap(&undecided, State::Partial, "some of which are affected: demo");
    }
}

#[test]
fn a_last_affected_or_a_listed_version_covers_no_range_that_goes_on() {
    let listed = json!([{"package": {"ecosystem": "npm", "name": "demo"}, "versions": ["1.0.0"]}]);
    let listed = with(advisory("A", "npm", "demo", "introduced=0"), "affected", listed);
    for feed in [feed("introduced=0 last_affected=1.0.0"), Folder::of("npm", &[listed])] {
        for at_least in ["0.9.0", "1.0.0"] {
            let undecided = feed.assess(None, &[within("pkg:npm/demo", at_least, "1.1.0")]);
            assert_eq!(described(&undecided), ["A? Unrated NotFixed"]);
        }
        assert_clear(&feed.assess(None, &[within("pkg:npm/demo", "1.0.1", "")]));
    }
}

#[test]
fn a_range_is_decided_only_as_each_of_its_releases_would_be() {
    let mut random = fastrand::Rng::with_seed(25);
    let version = |number: usize| format!("1.{number}.0");
    let records = (0..40).map(|id| {
        let (start, end) = (random.usize(..8), ["fixed", "last_affected"][id % 2]);
        let events =
            format!("introduced={} {end}={}", version(start), version(random.usize(start + 1..10)));
        advisory(&format!("A-{id}"), "npm", "demo", &events)
    });
    let feed = Folder::of("npm", &records.collect::<Vec<_>>());
    let of_release =
        |number| feed.assess_one(&format!("pkg:npm/demo@{}", version(number))).findings;
    let of_releases: Vec<_> = (0..10).map(of_release).collect();
    for _ in 0..20 {
        let start = random.usize(..9);
        let end = random.usize(start + 1..10);
        let found = feed.assess(None, &[within("pkg:npm/demo", &version(start), &version(end))]);
        for id in (0..40).map(|id| format!("A-{id}")) {
            let affected =
                of_releases[start..end].iter().filter(|its| its.iter().any(|it| it.id == id));
            match found.findings.iter().find(|it| it.id == id) {
                None => assert_eq!(affected.count(), 0),
                Some(finding) if finding.possible => assert!(affected.count() > 0),
                Some(_) => assert_eq!(affected.count(), end - start),
            }
        }
    }
}
