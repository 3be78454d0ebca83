//! Runtimes, programs and linked libraries, against the Bitnami and GIT databases.

use layerprint_scanner::advisory::State;
use layerprint_scanner::ecosystem::native::advisories::cpe;
use serde_json::{Value, json};

use super::clearance::{assert_clear, assert_gap, old_flaw};
use crate::support::feeds::{Folder, advisory, ids, inside, on_cve, package, with};

const OPENSSL: &str = "https://github.com/openssl/openssl";

/// A range of commits as OSV converts it from a CVE, with the bounds that it `extracted`.
pub fn commits(repository: &str, extracted: &str) -> Value {
    let events =
        json!([{"introduced": "0"}, {"fixed": "751d503f54596d6d86f969683fec2fe296d9d1f0"}]);
    let mut range = json!({"type": "GIT", "repo": repository, "events": events});
    if !extracted.is_empty() {
        let events = &advisory("", "", "", extracted)["affected"][0]["ranges"][0]["events"];
        range["database_specific"] = json!({"extracted_events": events});
    }
    range
}

pub fn by_repository(id: &str, ranges: &[Value], tags: &str) -> Value {
    let item = json!({"ranges": ranges, "versions": tags.split_whitespace().collect::<Vec<_>>()});
    json!({"id": id, "modified": jiff::Timestamp::now(), "affected": [item]})
}

#[track_caller]
fn assert_affects(feed: &Folder, purl: &str, affected: &str, unaffected: &str) {
    for (versions, count) in [(affected, 1), (unaffected, 0)] {
        for version in versions.split(' ') {
            let assessment = feed.assess_one(&format!("pkg:{purl}@{version}"));
            assert_eq!(assessment.findings.len(), count, "{purl} {version}");
            assert_clear(&assessment);
        }
    }
}

#[test]
fn runtimes_and_servers_are_matched_under_bitnamis_names() {
    for (name, events, purl, affected, unaffected) in [
        (
            "python",
            "introduced=3.12.0 fixed=3.12.5",
            "generic/python",
            "3.12.1 3.12.5rc1",
            "3.12.5",
        ),
        ("node", "introduced=20.0.0 fixed=20.8.1", "generic/node", "20.8.0", "20.10.0"),
        (
            "java",
            "introduced=0 fixed=1.8.0 introduced=8.0.0 fixed=8.0.401",
            "generic/openjdk",
            "1.8.0_392",
            "1.8.0_402 11.0.2",
        ),
        ("java", "introduced=8.0.0 fixed=8.0.401", "bitnami/java", "1.8.392-9", "1.8.402-7"),
        (
            "dotnet",
            "introduced=8.0.0 fixed=8.0.5",
            "nuget/Microsoft.NETCore.App.Runtime.linux-x64",
            "8.0.1",
            "8.0.5",
        ),
        ("apache", "introduced=2.4.0 fixed=2.4.60", "generic/httpd", "2.4.59", "2.4.60"),
        ("postgresql", "introduced=16.0.0 fixed=16.5.0", "generic/postgresql", "16.0 16.4", "16.5"),
        ("redis", "introduced=0 fixed=7.2.11", "bitnami/redis", "7.0.15-1", "7.2.11 7.2.11-0"),
        ("node", "introduced=0 fixed=20.8.1", "nix/nodejs", "20.5.0", "20.8.1"),
        ("sqlite", "introduced=0 fixed=3.39.2", "conda/libsqlite", "3.39.1", "3.45.0"),
    ] {
        let feed = Folder::of("Bitnami", &[advisory("BIT-1", "Bitnami", name, events)]);
        assert_affects(&feed, purl, affected, unaffected);
    }
}

#[test]
fn a_range_without_an_end_takes_the_fix_that_the_description_gives_for_that_product() {
    for (name, details, affected, unaffected) in [
        ("sqlite", "A flaw in SQLite versions before 3.50.2, which", "3.50.1", "3.50.2 3.55.0"),
        ("varnish", "Varnish Cache before 7.6.3 and 7.7 before 7.7.1.", "7.7.0", "7.7.1 1.0"),
        ("python", "Python's parser, with libexpat before 2.7.2, hangs.", "3.14.0", "1.0"),
        ("python", "Expat is a parser. It hangs, which is fixed in 2.7.2.", "3.14.0", "1.0"),
        ("redis", "Redis hangs. This is fixed in versions 6.2.9 and 7.0.5.", "7.0.4", "7.0.5"),
        ("redis", "All versions from 2.0.0 and prior to 2.4.1 hang.", "2.4.0", "2.4.1"),
    ] {
        let record =
            with(advisory("BIT-1", "Bitnami", name, "introduced=2.0"), "details", json!(details));
        assert_affects(
            &Folder::of("Bitnami", &[record]),
            &format!("generic/{name}"),
            affected,
            unaffected,
        );
    }
}

/// For each version, whether it has a finding, and if so whether that is certain.
fn certainty<const N: usize>(feed: &Folder, versions: [&str; N]) -> [Option<bool>; N] {
    versions.map(|version| {
        let assessment = feed.assess_one(&format!("pkg:generic/redis@{version}"));
        assessment.findings.first().map(|finding| !finding.possible)
    })
}

fn bitnami_flaw(events: &str) -> Folder {
    Folder::of("Bitnami", &[on_cve("CVE-2030-1", advisory("BIT-1", "Bitnami", "redis", events))])
}

#[test]
fn a_range_that_lost_its_end_is_certain_only_at_its_start_and_an_unfixed_flaw_everywhere() {
    for end in ["", " fixed=6.0.9"] {
        let lost = bitnami_flaw(&format!("introduced=6.0.0 fixed=6.0.9 introduced=7.0.0{end}"));
        assert_eq!(
            certainty(&lost, ["6.0.5", "6.0.9", "7.0.0", "8.0.0"]),
            [Some(true), None, Some(true), Some(false)]
        );
    }
    assert_eq!(certainty(&bitnami_flaw("introduced=0"), ["8.0.0"]), [Some(true)]);
}

#[test]
fn a_range_without_an_end_yields_to_the_repositorys_fix_and_not_to_a_missing_tag() {
    let both = |events, extracted, tags| {
        let range = commits("https://github.com/redis/redis", extracted);
        bitnami_flaw(events).and("GIT", &[by_repository("CVE-2030-1", &[range], tags)])
    };
    let (fixed, versions) = ("introduced=7.0.0 fixed=7.0.2", ["7.0.1", "7.0.2", "8.0.0"]);
    for events in ["introduced=0", "introduced=7.0.0"] {
        assert_eq!(certainty(&both(events, fixed, ""), versions), [Some(true), None, None]);
    }
    for feed in [both("introduced=0", "", "7.0.1"), both("introduced=0 fixed=9.0.0", fixed, "")] {
        assert_eq!(certainty(&feed, versions), [Some(true); 3]);
    }
}

#[test]
fn a_repositorys_tags_give_the_affected_versions() {
    for (repository, tags, name, affected, unaffected) in [
        (
            OPENSSL,
            "OpenSSL_1_1_1a openssl-3.0.0 OpenSSL-fips-2_0",
            "openssl",
            "1.1.1a 3.0.0",
            "1.1.1 1.1.1w 2.0",
        ),
        ("https://github.com/curl/curl.git", "curl-7_88_0 7.7", "curl", "7.88.0 7.7.0", "7.88.1"),
        (
            "https://gitlab.gnome.org/GNOME/libxml2",
            "v2.10.3 v2.11.0-rc1",
            "libxml2",
            "2.10.3",
            "2.11.0",
        ),
        ("https://github.com/openssh/openssh-portable", "V_9_3_P1", "openssh", "9.3p1", "9.3p2"),
        ("https://github.com/libexpat/libexpat", "R_2_5_0", "expat", "2.5.0", "2.6.0"),
    ] {
        let feed =
            Folder::of("GIT", &[by_repository("CVE-2099-1", &[commits(repository, "")], tags)]);
        assert_affects(&feed, &format!("generic/{name}"), affected, unaffected);
    }
}

#[test]
fn the_bounds_extracted_from_a_cve_give_a_range_and_a_fix_and_outrank_the_tags() {
    let range = commits(OPENSSL, "introduced=1.1.1 fixed=1.1.1t introduced=3.0.0 fixed=3.0.7");
    let feed =
        Folder::of("GIT", &[by_repository("CVE-2099-1", &[range], "OpenSSL_1_1_1w openssl-3.1.0")]);
    assert_affects(
        &feed,
        "generic/openssl",
        "1.1.1a 1.1.1s 3.0.5 3.1.0",
        "1.1.0l 1.1.1t 1.1.1w 3.0.7",
    );
    let assessment = feed.assess_one("pkg:generic/openssl@1.1.1a");
    assert_eq!(assessment.findings[0].fixed_version.as_deref(), Some("1.1.1t"));
}

#[test]
fn a_range_whose_end_is_only_a_commit_does_not_go_on_for_ever() {
    for extracted in
        ["introduced=3.0.0", "introduced=3.0.0 fixed=751d503f", "introduced=0 fixed=n/a"]
    {
        let record = by_repository("CVE-2099-1", &[commits(OPENSSL, extracted)], "openssl-3.0.1");
        assert_affects(&Folder::of("GIT", &[record]), "generic/openssl", "3.0.1", "3.5.0");
    }
}

#[test]
fn another_projects_tags_and_a_forks_records_do_not_apply() {
    let ranges = [commits(OPENSSL, ""), commits("https://github.com/nodejs/node", "")];
    let fork =
        by_repository("CVE-2099-2", &[commits("https://github.com/ruby/openssl", "")], "v3.0.0");
    let feed = Folder::of(
        "GIT",
        &[
            by_repository("CVE-2099-1", &ranges, "OpenSSL_1_0_2 OpenSSL_22_0_2 v3.0.0 v22.0.0"),
            fork,
        ],
    );
    assert_affects(&feed, "generic/openssl", "1.0.2", "3.0.0");
    assert_affects(&feed, "generic/node", "22.0.0", "22.0.2");
}

#[test]
fn a_linked_library_is_checked_if_it_has_a_version_and_needs_its_archive_then() {
    let wheel = package("pkg:pypi/demo@1");
    let [openssl, zlib] =
        ["pkg:generic/openssl@3.0.5", "pkg:generic/zlib@1.3"].map(|it| inside(&wheel, it));
    let packages = [wheel, openssl, zlib];
    let feed = Folder::of("PyPI", &[old_flaw("PyPI", "demo")]);
    assert_gap(
        &feed.assess(None, &packages),
        State::Partial,
        "checked for openssl, zlib: could not open",
    );

    let feed =
        feed.and("GIT", &[by_repository("CVE-2099-1", &[commits(OPENSSL, "")], "openssl-3.0.5")]);
    let assessment = feed.assess(None, &packages);
    assert_clear(&assessment);
    assert_eq!(assessment.findings[0].package_id, packages[1].id);

    // A program is not cleared merely because the GIT database has no record of it.
    assert_gap(
        &feed.assess_one("pkg:generic/busybox@1.36.1"),
        State::Unknown,
        "checked for busybox",
    );
    let unversioned = feed.assess(None, &["pkg:pypi/demo@1", "pkg:generic/openssl"].map(package));
    assert_gap(&unversioned, State::Partial, "lack of a version: openssl");
}

#[test]
fn a_flaw_counts_once_though_both_dumps_have_it_and_the_program_is_listed_with_its_package() {
    let bitnami =
        on_cve("CVE-2099-1", advisory("BIT-1", "Bitnami", "redis", "introduced=0 fixed=7.2.0"));
    let tagged = |id| by_repository(id, &[commits("https://github.com/redis/redis", "")], "7.0.15");
    let feed =
        Folder::of("Bitnami", &[bitnami]).and("GIT", &["CVE-2099-1", "CVE-2099-2"].map(tagged));
    assert_eq!(ids(&feed.assess_one("pkg:generic/redis@7.0.15")), ["CVE-2099-1", "CVE-2099-2"]);
    for (purl, count) in [("pkg:bitnami/redis@7.0.15-1", 1), ("pkg:nix/redis@7.0.15", 2)] {
        let outer = package(purl);
        let assessment = feed.assess(None, &[inside(&outer, "pkg:generic/redis@7.0.15"), outer]);
        assert_eq!(assessment.findings.len(), count, "{purl}");
    }
}

#[test]
fn a_store_path_around_a_checked_package_is_no_gap() {
    let feed = Folder::of("PyPI", &[old_flaw("PyPI", "six")]);
    for purl in ["pkg:nix/python3.11-six@1.16.0", "pkg:conda/redis@5.0"] {
        let outer = package(purl);
        assert_clear(&feed.assess(None, &[inside(&outer, "pkg:pypi/six@1.16.0"), outer]));
    }
}

#[test]
fn a_second_dump_that_the_feed_lacks_is_no_failure() {
    let folder = Folder::of("Bitnami", &[old_flaw("Bitnami", "python")]);
    let feed = folder.feed();
    feed.fetch_for(&crate::support::feeds::inventory(
        None,
        &[package("pkg:generic/python@3.12.1")],
    ));
    assert_eq!(feed.status().iter().map(|it| it.ecosystem).collect::<Vec<_>>(), ["Bitnami"]);
}

#[test]
fn a_cpe_names_the_vendor_and_escapes_the_version() {
    assert_eq!(
        cpe("httpd", Some("2.4.59")).unwrap(),
        "cpe:2.3:a:apache:http_server:2.4.59:*:*:*:*:*:*:*"
    );
    assert_eq!(cpe("xz", Some("5:6+1")).unwrap(), r"cpe:2.3:a:tukaani:xz:5\:6\+1:*:*:*:*:*:*:*");
    assert_eq!(cpe("billing", None), None);
}
