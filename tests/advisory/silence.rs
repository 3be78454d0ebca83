//! Flaws that a distribution is silent about.

use crate::support::feeds::{
    Folder, advisory, archive, built_from, days_ago, described, on_cve, os, package, with,
};

#[test]
fn a_dropped_debian_release_possibly_has_the_flaws_of_the_oldest_kept_one() {
    let record = |id: &str, cve, release, events| {
        on_cve(cve, advisory(id, &format!("Debian:{release}"), "zlib", events))
    };
    let feed = Folder::of(
        "Debian",
        &[
            record("DEBIAN-CVE-2099-1", "CVE-2099-1", 12, "introduced=0 fixed=1.3-1"),
            record("DEBIAN-CVE-2099-2", "CVE-2099-2", 12, "introduced=0 fixed=1.3-1"),
            record("DEBIAN-CVE-2099-3", "CVE-2099-3", 12, "introduced=0 fixed=1.3-1"),
            record("DEBIAN-CVE-2099-4", "CVE-2099-4", 12, "introduced=0 fixed=1.0-1"),
            record("DEBIAN-CVE-2099-5", "CVE-2099-5", 13, "introduced=0"),
            record("DLA-1", "CVE-2099-2", 10, "introduced=0 fixed=1.2-1+deb10u1"),
            record("DLA-2", "CVE-2099-3", 10, "introduced=0 fixed=1.2-1+deb10u2"),
        ],
    );
    let on = |release, version: &str| {
        let zlib = package(&format!("pkg:deb/debian/zlib@{version}"));
        described(&feed.assess(Some(&os("debian", release)), &[zlib]))
    };
    let expected = ["CVE-2099-3 Unrated 1.2-1+deb10u2", "CVE-2099-1? Unrated NotFixed"];
    assert_eq!(on("10", "1.2-1%2Bdeb10u1"), expected);
    assert_eq!(on("12", "1.3-1"), [""; 0]);
}

#[test]
fn a_silent_alpine_branch_possibly_has_what_later_ones_fixed_up_to_the_oldest_active() {
    let record = |cve: &str, branch, age| {
        let record = advisory(cve, &format!("Alpine:v{branch}"), "a", "introduced=0 fixed=2-r0");
        with(record, "published", days_ago(age))
    };
    let records = [
        record("CVE-2099-1", "3.9", 400),
        record("CVE-2099-2", "3.10", 9),
        record("CVE-2099-3", "3.11", 0),
    ];
    let feed = Folder::of("Alpine", &records);
    let on = |release| {
        described(&feed.assess(Some(&os("alpine", release)), &[package("pkg:apk/alpine/a@1-r0")]))
    };
    assert_eq!(on("3.9.1"), ["CVE-2099-1 Unrated 2-r0", "CVE-2099-2? Unrated NotFixed"]);
    assert_eq!(on("3.8.1"), ["CVE-2099-1? Unrated NotFixed", "CVE-2099-2? Unrated NotFixed"]);
    assert_eq!(on("3.10.1"), ["CVE-2099-2 Unrated 2-r0"]);
}

#[test]
fn alpine_possibly_has_the_upstream_flaws_that_it_does_not_list() {
    let own = |cve: &str, events| {
        on_cve(cve, advisory(&format!("ALPINE-{cve}"), "Alpine:v3.99", "redis", events))
    };
    let upstream = |cve: &str, events| {
        on_cve(cve, advisory(&format!("BIT-{cve}"), "Bitnami", "redis", events))
    };
    let feed = Folder::of(
        "Alpine",
        &[
            own("CVE-2099-1", "introduced=0 fixed=7.2.1-r1"),
            own("CVE-2099-2", "introduced=0 fixed=7.2.1-r2"),
        ],
    )
    .and(
        "Bitnami",
        &[
            upstream("CVE-2099-1", "introduced=7.0.0 fixed=7.2.5"),
            upstream("CVE-2099-2", "introduced=7.0.0 fixed=7.2.5"),
            upstream("CVE-2099-3", "introduced=7.0.0 fixed=7.2.5"),
            upstream("CVE-2099-4", "introduced=7.0.0 fixed=7.2.1"),
        ],
    );
    let on = |package| described(&feed.assess(Some(&os("alpine", "3.99.0")), &[package]));
    let expected = ["CVE-2099-2 Unrated 7.2.1-r2", "CVE-2099-3? Unrated NotFixed"];
    assert_eq!(on(package("pkg:apk/alpine/redis@7.2.1-r1")), expected);
    feed.put("Go", &archive(&[advisory("GO-1", "Go", "stdlib", "introduced=0 fixed=1.21.9")]));
    assert_eq!(on(package("pkg:apk/alpine/go@1.21.8-r0")), ["GO-1? Unrated NotFixed"]);
    let namesake = built_from("pkg:apk/alpine/py3-redis@7.2.1-r1", "py3-redis", None);
    assert_eq!(on(namesake), [""; 0]);
}
