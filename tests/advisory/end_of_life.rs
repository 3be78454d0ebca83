//! The dates on which the support of distributions and runtimes ends.

use layerprint_scanner::advisory::State;
use layerprint_scanner::inventory::Package;
use serde_json::json;

use crate::support::feeds::{Folder, advisory, days_ago, inside, message, os, package, with};

/// The dates are the feed's, so that the tests do not depend on the day on which they run.
fn feed() -> Folder {
    let silent = advisory("OLD-1", "Debian:90", "a", "introduced=0 fixed=0.1");
    let feed = Folder::of(
        "Debian",
        &[
            with(silent, "published", days_ago(400)),
            with(
                advisory("NEW-1", "Debian:91", "a", "introduced=0 fixed=0.1"),
                "published",
                days_ago(0),
            ),
        ],
    )
    .and("Bitnami", &[advisory("BIT-1", "Bitnami", "python", "introduced=0 fixed=1.0.0")]);
    let debian = [
        json!({"name": "90", "eolFrom": "2020-01-01", "eoesFrom": "2999-01-01"}),
        json!({"name": "91", "eolFrom": "2020-01-01", "eoesFrom": "2021-01-01"}),
    ];
    let python = [json!({"name": "3.98", "eolFrom": "2999-01-01"})];
    let products = json!({"result": [{"name": "debian", "releases": debian}, {"name": "python", "releases": python}]});
    feed.write("End of life/products.json", products.to_string());
    feed
}

#[test]
fn a_date_comes_before_the_guess_from_silence_and_free_long_term_support_counts() {
    let on =
        |release| feed().assess(Some(&os("debian", release)), &[package("pkg:deb/debian/a@1")]);
    assert_eq!((on("90").summary.state, on("90").summary.end_of_life), (State::Current, false));
    let ended = on("91");
    assert_eq!((ended.summary.state, ended.summary.end_of_life), (State::Stale, true));
    assert!(message(&ended).contains("support ended on 2021-01-01"), "{ended:?}");
    assert!(!ended.summary.feed_incomplete);
}

#[test]
fn a_runtime_past_its_end_is_a_gap_unless_its_distribution_patches_it() {
    let feed = feed();
    let ended = feed.assess_one("pkg:generic/python@3.6.15");
    assert_eq!((ended.summary.state, ended.summary.end_of_life), (State::Stale, true));
    assert!(message(&ended).contains("python 3.6.15 is past its end of life"), "{ended:?}");
    assert_eq!(feed.assess_one("pkg:generic/python@3.98.1").summary.state, State::Current);

    let owner = package("pkg:deb/debian/python3.6@3.6.15-1");
    let patched = Package { owned_by_os: true, ..inside(&owner, "pkg:generic/python@3.6.15") };
    assert_eq!(
        feed.assess(Some(&os("debian", "90")), &[owner, patched]).summary.state,
        State::Current
    );
}

#[test]
fn unreadable_dates_leave_the_built_in_ones_in_use_and_say_so() {
    let feed = feed();
    feed.write("End of life/products.json", "[]");
    let ended = feed.assess_one("pkg:generic/python@3.6.15");
    assert!(ended.summary.end_of_life && message(&ended).contains("not renewed"), "{ended:?}");
}
