//! Which line of releases a build is on: module streams, extended support, and abridged versions.

use layerprint_scanner::inventory::{Os, Package};
use serde_json::{Value, json};

use crate::support::feeds::{Folder, advisory, ids, on_cve, os, package, with};

/// The id of the record is the ecosystem and the fix.
fn fix(cve: &str, ecosystem: &str, name: &str, version: &str) -> Value {
    let id = format!("{ecosystem} {version}");
    on_cve(cve, advisory(&id, ecosystem, name, &format!("introduced=0 fixed={version}")))
}

fn rpm(name: &str, version: &str, module: &str) -> Package {
    let module =
        if module.is_empty() { String::new() } else { format!("?rpmmod={module}%3A9080:rhel9") };
    Package { version: Some(version.into()), ..package(&format!("pkg:rpm/x/{name}{module}")) }
}

/// Each finding's id and fix.
fn fixes(feed: &Folder, system: &Os, package: Package) -> Vec<String> {
    let findings = feed.assess(Some(system), &[package]).findings.into_iter();
    findings.map(|it| format!("{} {}", it.id, it.fixed_version.unwrap_or_default())).collect()
}

#[test]
fn only_the_errata_of_a_packages_own_module_stream_apply() {
    let erratum = |stream: &str, name, version: &str| {
        let events = format!("introduced=0 fixed={version}.module_el9.8.0+2");
        let summary = format!("Important: {stream} security update");
        with(advisory(stream, "AlmaLinux:9", name, &events), "summary", json!(summary))
    };
    let feed = Folder::of(
        "AlmaLinux",
        &[
            erratum("nodejs:22", "nodejs", "1:22.23.1-2"),
            erratum("nodejs:24", "nodejs", "1:24.4.1-1"),
            erratum("nodejs:22", "nodejs-nodemon", "3.0.1-1"),
            erratum("nodejs:24", "nodejs-nodemon", "3.0.3-3"),
            erratum("php:8.1", "php", "8.1.32-1"),
            erratum("php:8.2", "php", "8.2.28-1"),
            erratum("unnamed-15", "postgresql", "15.9-1"),
            erratum("unnamed-16", "postgresql", "16.5-1"),
            advisory("plain", "AlmaLinux:9", "nodejs", "introduced=0 fixed=1:16.20.2-9.el9"),
        ],
    );
    for (name, version, module, expected) in [
        ("nodejs", "1:22.23.1-2.module_el9.8.0+2", "nodejs:22", &[][..]),
        ("nodejs", "1:22.1.0-1.module_el9.5.0+1", "nodejs:22", &["nodejs:22"]),
        ("nodejs", "1:16.20.2-8.el9_4", "", &["plain"]),
        ("nodejs-nodemon", "2.0.20-1.module_el9.5.0+1", "nodejs:22", &["nodejs:22"]),
        // Another tool's SBOM may not give the stream, and an erratum may not either.
        ("php", "8.1.27-1.module_el9.3.0+1", "", &["php:8.1"]),
        ("postgresql", "15.6-1.module_el9.3.0+1", "postgresql:15", &["unnamed-15"]),
    ] {
        let assessment = feed.assess(Some(&os("almalinux", "9.8")), &[rpm(name, version, module)]);
        assert_eq!(ids(&assessment), expected, "{name} {version}");
    }
}

#[test]
fn an_extended_line_has_the_last_word_on_its_builds() {
    for (line, repository) in [
        ("rhel_eus", "rhel-8-for-x86_64-baseos-eus-rpms__8_DOT_4"),
        ("rhel_eus", "rhel-8-for-x86_64-baseos-eus-rpms"),
        ("rhel_e4s", "cpe:/o:redhat:rhel_e4s:8.4::baseos"),
    ] {
        let main = "Red Hat:enterprise_linux:8::baseos";
        let feed = Folder::of(
            "Red Hat",
            &[
                fix("CVE-2099-1", main, "expat", "0:2.2.5-8.el8_6.3"),
                fix(
                    "CVE-2099-1",
                    &format!("Red Hat:{line}:8.4::baseos"),
                    "expat",
                    "0:2.2.5-4.el8_4.4",
                ),
                fix(
                    "CVE-2099-1",
                    &format!("Red Hat:{line}:8.2::baseos"),
                    "expat",
                    "0:2.2.5-3.el8_2.3",
                ),
                fix("CVE-2099-2", main, "expat", "0:2.2.5-9.el8"),
            ],
        );
        let plain = os("rhel", "8.4");
        let subscribed = Os { repositories: vec![repository.into()], ..plain.clone() };
        let (by_main, only_by_main) = ("CVE-2099-1 2.2.5-8.el8_6.3", "CVE-2099-2 2.2.5-9.el8");
        for (system, version, expected) in [
            (&subscribed, "2.2.5-4.el8", &["CVE-2099-1 2.2.5-4.el8_4.4", only_by_main][..]),
            (&subscribed, "2.2.5-4.el8_4.4", &[only_by_main]),
            (&subscribed, "2.2.5-5.el8_5", &[by_main, only_by_main]),
            (&plain, "2.2.5-4.el8", &[by_main, only_by_main]),
            (&plain, "2.2.5-4.el8_4.4", &[only_by_main]),
        ] {
            assert_eq!(
                fixes(&feed, system, rpm("expat", version, "")),
                expected,
                "{repository} {version}"
            );
        }
    }
}

#[test]
fn ubuntu_pro_fixes_what_is_open_in_the_plain_release_and_fips_builds_are_apart() {
    let feed = Folder::of(
        "Ubuntu",
        &[
            on_cve("CVE-2099-1", advisory("OPEN", "Ubuntu:22.04:LTS", "redis", "introduced=0")),
            fix("CVE-2099-1", "Ubuntu:Pro:22.04:LTS", "redis", "6.0-1ubuntu1+esm1"),
            fix("CVE-2099-2", "Ubuntu:Pro:FIPS-updates:22.04:LTS", "redis", "6.0-1ubuntu1+Fips2"),
        ],
    );
    for (version, expected) in [
        ("6.0-1ubuntu1", &["CVE-2099-1 6.0-1ubuntu1+esm1"][..]),
        ("6.0-1ubuntu1+esm1", &[]),
        ("6.0-1ubuntu1+Fips1", &["CVE-2099-2 6.0-1ubuntu1+Fips2"]),
    ] {
        let redis = Package { version: Some(version.into()), ..package("pkg:deb/ubuntu/redis") };
        assert_eq!(fixes(&feed, &os("ubuntu", "22.04"), redis), expected, "{version}");
    }
}

#[test]
fn an_epoch_or_a_suffix_that_a_feed_leaves_out_does_not_count() {
    for (id, ecosystem, bound, affected, unaffected) in [
        ("azurelinux", "Azure Linux:9", "fixed=3.3.2-2", "1:3.3.2-1.azl3", "1:3.3.2-2.azl3"),
        ("azurelinux", "Azure Linux:9", "last_affected=3.3.2-1", "3.3.2-1.azl3", "3.3.2-2.azl3"),
        ("mageia", "Mageia:9", "fixed=3.0.15-1.1.mga9", "2:3.0.15-1.mga9", "2:3.0.15-1.1.mga9"),
        ("photon", "Photon OS:9.0", "last_affected=3.0.15", "3.0.15-4.ph5", "3.0.16-1.ph5"),
        // AlmaLinux writes every epoch but zero.
        ("almalinux", "AlmaLinux:9", "fixed=3.0-1.el9", "2.0-1.el9", "1:2.0-1.el9"),
    ] {
        let record = advisory("A-1", ecosystem, "ssl", &format!("introduced=0 {bound}"));
        let feed = Folder::of(ecosystem.split(':').next().unwrap(), &[record]);
        let count = |version| fixes(&feed, &os(id, "9.0"), rpm("ssl", version, "")).len();
        assert_eq!([count(affected), count(unaffected)], [1, 0], "{id} {bound}");
    }
}
