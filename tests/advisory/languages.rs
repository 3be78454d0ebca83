//! Ranges, aliases and severities, on language packages.

use itertools::Itertools;
use layerprint_scanner::advisory::{Severity, State, Summary};
use layerprint_scanner::inventory::{Ecosystem, Evidence, Package};
use serde_json::json;

use crate::support::feeds::{Folder, advisory, ids, os, package, with};
use crate::support::version::Version;

fn pypi(id: &str, events: &str) -> serde_json::Value {
    advisory(id, "PyPI", "demo", events)
}

#[test]
fn each_ecosystem_is_matched_by_its_own_names_and_order() {
    for (database, name, fixed, purl, affected, unaffected) in [
        ("PyPI", "Zope.Interface", "2.0", "pypi/zope_interface", "2.0rc1", "2.0.post1"),
        ("npm", "@scope/pad", "1.10.0", "npm/%40scope/pad", "1.9.0", "1.10.0"),
        ("Maven", "org.demo:core", "2.15.0", "maven/org.demo/core", "2.15.0-rc1", "2.15.0-sp1"),
        ("Go", "example.com/Mod", "0.3.0", "golang/example.com/Mod", "v0.0.0-2021-ab", "v0.3.0"),
        ("Go", "stdlib", "1.21.0", "golang/stdlib", "go1.21rc2", "go1.21"),
        ("crates.io", "time", "0.2.23", "cargo/time", "0.2.23-alpha", "0.2.23+build"),
        ("RubyGems", "rails", "7.1.0", "gem/rails", "7.1.0.beta1", "7.1.0.1"),
        ("Packagist", "Demo/Kit", "5.4.2", "composer/demo/kit", "v5.4.2-RC1", "v5.4.2-p1"),
        ("NuGet", "Demo.Json", "13.0.1", "nuget/demo.json", "13.0.0.9", "13.0.1.0"),
    ] {
        let feed = Folder::of(
            database,
            &[advisory("A-1", database, name, &format!("introduced=0 fixed={fixed}"))],
        );
        let assess = |version: &str| {
            let mut package = package(&format!("pkg:{purl}"));
            package.version = Some(version.into());
            if database == "Go" {
                package.name = name.into();
            }
            feed.assess(None, &[package])
        };
        assert_eq!(ids(&assess(affected)), ["A-1"], "{purl} {affected}");
        assert_eq!(assess(unaffected).summary.unrated, Some(0), "{purl} {unaffected}");
    }
}

#[test]
fn the_fix_is_the_one_of_the_installed_branch_whatever_the_order_of_events() {
    let feed = Folder::of(
        "PyPI",
        &[pypi("A-1", "fixed=2.0.6 introduced=2.0 fixed=1.26.17 introduced=1.0")],
    );
    let fix = |version| {
        let findings = feed.assess_one(&format!("pkg:pypi/demo@{version}")).findings;
        findings.first().map(|finding| finding.fixed_version.clone().unwrap())
    };
    assert_eq!(fix("1.26.5").as_deref(), Some("1.26.17"));
    assert_eq!(fix("2.0.0").as_deref(), Some("2.0.6"));
    assert_eq!([fix("0.9"), fix("1.26.17"), fix("2.0.6")], [None, None, None]);
}

#[test]
fn last_affected_includes_its_version_and_a_limit_excludes_it() {
    let records =
        [pypi("LAST", "introduced=0 last_affected=1.5"), pypi("LIMIT", "introduced=0 limit=1.5")];
    let feed = Folder::of("PyPI", &records);
    assert_eq!(ids(&feed.assess_one("pkg:pypi/demo@1.4")), ["LAST", "LIMIT"]);
    assert_eq!(ids(&feed.assess_one("pkg:pypi/demo@1.5")), ["LAST"]);
    assert!(feed.assess_one("pkg:pypi/demo@1.5.1").findings.is_empty());
}

#[test]
fn ranges_agree_with_the_evaluation_in_the_osv_specification() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut expected = vec![Vec::new(); 12];
    let mut records = Vec::new();
    for number in 100..200 {
        let mut events = Vec::new();
        let mut affected = false;
        for (version, ids) in expected.iter_mut().enumerate() {
            let mut last = false;
            if random.u8(..3) == 0 || version == 11 && events.is_empty() {
                last = affected && random.bool();
                let closing = if last { "last_affected" } else { "fixed" };
                events
                    .push(format!("{}=1.{version}", if affected { closing } else { "introduced" }));
                affected = !affected;
            }
            ids.extend((affected || last).then(|| format!("A-{number}")));
        }
        random.shuffle(&mut events);
        records.push(pypi(&format!("A-{number}"), &events.join(" ")));
    }
    let feed = Folder::of("PyPI", &records);
    for (version, expected) in expected.iter().enumerate() {
        let assessment = feed.assess_one(&format!("pkg:pypi/demo@1.{version}"));
        assert_eq!(&ids(&assessment).into_iter().sorted().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn arbitrary_text_compares_the_same_from_both_sides_and_never_panics() {
    let pieces = [
        "0",
        "1",
        "007",
        "99999999999999999999999",
        ".",
        "-",
        "_",
        "+",
        "~",
        ":",
        "^",
        "é",
        "r",
        "rc",
        "p",
        "a",
        "v",
        "!",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for ecosystem in Ecosystem::ALL {
        let mut version = || {
            let text: String =
                (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
            Version::parse(ecosystem, &format!("1{text}"))
        };
        for (left, right) in (0..2000).filter_map(|_| version().zip(version())) {
            let order = left.partial_cmp(&right).unwrap();
            assert_eq!(right.partial_cmp(&left), Some(order.reverse()), "{left:?} {right:?}");
        }
    }
}

#[test]
fn a_malicious_release_is_critical_and_matched_by_its_listed_version() {
    let affected = json!([{"package": {"ecosystem": "PyPI", "name": "demo"}, "versions": ["1.0"]}]);
    let feed =
        Folder::of("PyPI", &[with(pypi("MAL-2099-1", "introduced=0"), "affected", affected)]);
    assert_eq!(feed.assess_one("pkg:pypi/demo@1.0.0").summary.critical, Some(1));
    assert_eq!(feed.assess_one("pkg:pypi/demo@1.0.1").summary.critical, Some(0));
}

#[test]
fn aliases_merge_even_through_a_third_record_and_the_fix_satisfies_them_all() {
    let vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
    let scored = with(
        pypi("PYSEC-1", "introduced=0 fixed=1.1"),
        "severity",
        json!([{"type": "CVSS_V3", "score": vector}]),
    );
    let rated = with(
        pypi("GHSA-a", "introduced=0 fixed=1.2"),
        "database_specific",
        json!({"severity": "MODERATE"}),
    );
    let bridge =
        with(pypi("OSV-1", "introduced=0 fixed=1.1"), "aliases", json!(["CVE-2099-1", "GHSA-a"]));
    let feed = Folder::of("PyPI", &[with(scored, "aliases", json!(["CVE-2099-1"])), rated, bridge]);

    let [finding] = &feed.assess_one("pkg:pypi/demo@1.0").findings[..] else {
        panic!("not merged")
    };
    assert_eq!(finding.id, "CVE-2099-1");
    assert_eq!(finding.aliases, ["GHSA-a", "OSV-1", "PYSEC-1"]);
    assert_eq!((finding.severity, finding.score), (Severity::Medium, Some(9.8)));
    assert_eq!(finding.fixed_version.as_deref(), Some("1.2"));
}

#[test]
fn every_version_of_cvss_gives_a_severity() {
    for (kind, vector, severity) in [
        ("CVSS_V2", "AV:N/AC:L/Au:N/C:P/I:P/A:P", Severity::High),
        ("CVSS_V3", "CVSS:3.0/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:N/A:N", Severity::Medium),
        ("CVSS_V3", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H/E:H", Severity::High),
        (
            "CVSS_V4",
            "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N",
            Severity::Critical,
        ),
        ("CVSS_V3", "CVSS:3.1/nonsense", Severity::Unrated),
    ] {
        let record =
            with(pypi("A-1", "introduced=0"), "severity", json!([{"type": kind, "score": vector}]));
        let summary = Folder::of("PyPI", &[record]).assess_one("pkg:pypi/demo@1").summary;
        assert_eq!(summary.count(severity), Some(1), "{vector}");
    }
}

#[test]
fn a_package_without_a_version_gives_possible_findings_that_are_counted_apart() {
    let records =
        [pypi("BOTH", "introduced=0"), pypi("ONE", "introduced=1.1"), pypi("NONE", "introduced=2")];
    let unsure =
        Package { closest_versions: vec!["1.0".into(), "1.1".into()], ..package("pkg:pypi/demo") };
    let assessment = Folder::of("PyPI", &records).assess(None, &[unsure]);
    assert_eq!(ids(&assessment), ["BOTH", "ONE"]);
    assert_eq!(assessment.findings[1].version, "1.1");
    assert_eq!((assessment.summary.possible, assessment.summary.unrated), (Some(2), None));
}

#[test]
fn a_conflict_is_matched_by_its_files_and_not_by_its_claim() {
    let claimed_version = Some("2.0".into());
    let forged =
        Package { evidence: Evidence::Conflict, claimed_version, ..package("pkg:pypi/demo@1.0") };
    let feed =
        Folder::of("PyPI", &[pypi("OLD", "introduced=0 fixed=2.0"), pypi("NEW", "introduced=2.0")]);
    assert_eq!(ids(&feed.assess(None, &[forged])), ["OLD"]);
}

#[test]
fn a_package_that_the_distribution_owns_is_matched_only_as_its_owner() {
    let feed = Folder::of("PyPI", &[pypi("UPSTREAM", "introduced=0")]);
    feed.put(
        "Debian",
        &crate::support::feeds::archive(&[advisory(
            "DSA-1",
            "Debian:12",
            "python3-demo",
            "introduced=0",
        )]),
    );
    let owned = Package { owned_by_os: true, ..package("pkg:pypi/demo@1.0") };
    let packages = [package("pkg:deb/debian/python3-demo@1.0-1"), owned];
    assert_eq!(ids(&feed.assess(Some(&os("debian", "12")), &packages)), ["DSA-1"]);
}

#[test]
fn what_cannot_be_compared_is_counted_as_unchecked() {
    let feed = Folder::of("Go", &[advisory("GO-1", "Go", "example.com/app", "introduced=0")]);
    let purls = ["pkg:golang/example.com/app@(devel)", "pkg:golang/example.com/lib@v1.0.0"];
    let assessment = feed.assess(None, &purls.map(package));
    assert!(assessment.findings.is_empty());
    assert_eq!(assessment.summary.unchecked_packages, Some(1));
    assert_eq!(feed.assess_one(purls[0]).summary.state, State::Unknown);

    // Only a package that advisories name can hide a finding behind its unknown version.
    let Summary { state, critical, message, .. } = assessment.summary;
    assert_eq!((state, critical), (State::Partial, None));
    assert_eq!(message.unwrap(), "not checked for lack of a version: example.com/app");
    let others = ["pkg:golang/example.com/other@(devel)", purls[1]];
    assert_eq!(feed.assess(None, &others.map(package)).summary.state, State::Current);
}

#[test]
fn a_jar_that_states_no_group_gets_possible_findings_by_its_name() {
    let record = advisory("A-1", "Maven", "org.example:parser", "introduced=0 fixed=2.0");
    let feed = Folder::of("Maven", &[record]);
    let jar =
        |purl| Package { location: "/app.war!/lib/parser.jar".to_owned().into(), ..package(purl) };
    let purls =
        ["pkg:generic/parser@1.9", "pkg:generic/parser@2.0", "pkg:maven/net.other/parser@1"];
    let assessment = feed.assess(None, &purls.map(jar));
    assert_eq!((ids(&assessment), assessment.summary.possible), (vec!["A-1"], Some(1)));
    assert_eq!(assessment.findings[0].package_id, purls[0]);
}

#[test]
fn a_guess_gives_only_possible_findings_and_no_malware_alarm() {
    for (database, name, purl) in [
        ("Maven", "org.example:parser", "pkg:maven/org.example/parser@1.9"),
        ("Go", "example.com/app", "pkg:golang/example.com/app@v0.0.0-20260101000000-0123456789ab"),
    ] {
        let records =
            ["A-1", "MAL-1"].map(|id| advisory(id, database, name, "introduced=0 fixed=2.0.0"));
        let assessment = Folder::of(database, &records)
            .assess(None, &[Package { guessed: true, ..package(purl) }]);
        assert_eq!((ids(&assessment), assessment.findings[0].possible), (vec!["A-1"], true));
        assert_eq!(assessment.summary.state, State::Partial);
    }
    let inferred = Package { evidence: Evidence::Inferred, ..package("pkg:pypi/demo@1.0") };
    let feed = Folder::of("PyPI", &["A-1", "MAL-1"].map(|id| pypi(id, "introduced=0")));
    assert_eq!(ids(&feed.assess(None, &[inferred])), ["A-1"]);
}

#[test]
fn a_package_from_git_or_a_folder_is_no_malware_and_is_not_cleared_of_a_flaw() {
    for (database, name, purl) in [
        ("npm", "own", "pkg:npm/own@1.0.0?installed_from=git"),
        ("PyPI", "own", "pkg:pypi/own@1.0.0?installed_from=folder"),
        ("crates.io", "own", "pkg:cargo/own@1.0.0?installed_from=folder"),
        ("RubyGems", "own", "pkg:gem/own@1.0.0?installed_from=git"),
        ("Packagist", "acme/own", "pkg:composer/acme/own@1.0.0?installed_from=folder"),
        ("NuGet", "Own", "pkg:nuget/Own@1.0.0?installed_from=folder"),
    ] {
        let assess = |fixed: &str| {
            let flaw = advisory("A-1", database, name, &format!("introduced=0 fixed={fixed}"));
            Folder::of(database, &[advisory("MAL-1", database, name, "introduced=0"), flaw])
                .assess_one(purl)
        };
        let (clean, flawed) = (assess("1.0.0"), assess("2.0.0"));
        assert_eq!((ids(&clean), clean.summary.state), (vec![], State::Current), "{purl}");
        assert_eq!((ids(&flawed), flawed.summary.state), (vec!["A-1"], State::Partial), "{purl}");
        assert!(flawed.findings[0].possible, "{purl}");
    }
}

#[test]
fn a_partial_copy_has_possible_findings_and_leaves_no_gap() {
    let feed = Folder::of("PyPI", &[pypi("A-1", "introduced=0")]);
    let Summary { state, possible, unrated, .. } =
        feed.assess_one("pkg:pypi/demo@1.0?partial=true").summary;
    assert_eq!((state, possible, unrated), (State::Current, Some(1), Some(0)));
}

#[test]
fn an_ambiguous_name_is_matched_as_each_project_that_it_may_be() {
    let feed = Folder::of("PyPI", &[pypi("A-1", "introduced=0")]);
    for purl in ["demo@1.0?guessed_type=pypi", "other@1.0?guessed_type=pypi&may_be=third,demo"] {
        let Summary { state, possible, unrated, .. } =
            feed.assess_one(&format!("pkg:generic/{purl}")).summary;
        assert_eq!((state, possible, unrated), (State::Partial, Some(1), None), "{purl}");
    }
}

#[test]
fn a_private_application_is_not_the_published_package_of_its_name() {
    let feed = Folder::of("npm", &[advisory("MAL-1", "npm", "frontend", "introduced=0")]);
    let purls = ["pkg:npm/frontend@1.0.0?private=true", "pkg:npm/pad@1.0.0"];
    assert_eq!(feed.assess(None, &purls.map(package)).summary.critical, Some(0));
    assert_eq!(ids(&feed.assess_one("pkg:npm/frontend@1.0.0")), ["MAL-1"]);
}

#[test]
fn a_notice_on_a_crate_is_no_vulnerability_unless_it_is_about_soundness() {
    let records = ["unmaintained", "notice", "unsound"].map(|kind| {
        let mut record = advisory(kind, "crates.io", "old", "introduced=0.0.0-0");
        record["affected"][0]["database_specific"] = json!({"informational": kind});
        record
    });
    assert_eq!(
        ids(&Folder::of("crates.io", &records).assess_one("pkg:cargo/old@1.0.0")),
        ["unsound"]
    );
}

#[test]
fn a_go_modules_standard_and_custom_ranges_complete_each_other() {
    for (standard, custom, affected, unaffected) in [
        (
            "introduced=0",
            "introduced=5.3.0 fixed=8.3.10 introduced=9.0.0 fixed=9.0.3",
            "9.0.1 0.0.0-2025-a",
            "5.0.0 8.4.0 11.0.0",
        ),
        ("introduced=0", "introduced=0 fixed=0.0.0-2025-b", "0.0.0-2024-a", "0.0.0-2026-a"),
        ("introduced=0", "introduced=0.9.5", "1.0.0", "0.9.4"),
        ("introduced=2.2.0", "introduced=0 fixed=2.4.16", "2.2.0", "2.1.0 2.4.16"),
        ("introduced=0 fixed=3.1.3", "introduced=2.6.1", "3.0.0", "3.1.3 4.0.0"),
        ("introduced=3.10.0 fixed=3.10.2", "introduced=0 fixed=3.9.2", "1.0.0 3.10.1", "3.9.2"),
        (
            "introduced=0 fixed=0.0.0-2024-b introduced=0.1.0",
            "introduced=0 fixed=2.3.2",
            "2.3.1 0.0.0-2023-a",
            "2.3.2 0.0.0-2025-a",
        ),
    ] {
        let record = |events| advisory("GO-1", "Go", "example.com/app", events);
        let mut own = record(standard);
        own["affected"][0]["ecosystem_specific"] =
            json!({"custom_ranges": record(custom)["affected"][0]["ranges"]});
        let feed = Folder::of("Go", &[own]);
        let count = |version| {
            feed.assess_one(&format!("pkg:golang/example.com/app@v{version}")).findings.len()
        };
        assert!(affected.split(' ').all(|it| count(it) == 1), "{standard}, {custom}");
        assert!(unaffected.split(' ').all(|it| count(it) == 0), "{standard}, {custom}");
    }
}

#[test]
fn a_release_under_a_path_without_its_major_version_has_the_bounds_of_the_path_with_it() {
    let item = |name, events| advisory("GO-1", "Go", name, events)["affected"][0].clone();
    let standard = item("example.com/app/v3", "introduced=3.4.0 fixed=3.4.10");
    let mut custom = item("example.com/app/v3", "introduced=0");
    custom["ecosystem_specific"] = json!({"custom_ranges": standard["ranges"]});
    for later in [standard, custom] {
        let affected = json!([item("example.com/app", "introduced=0"), later]);
        let record = with(advisory("GO-1", "Go", "", "introduced=0"), "affected", affected);
        let feed = Folder::of("Go", &[record]);
        for (version, count) in
            [("1.9.0", 1), ("3.3.0", 0), ("3.4.9", 1), ("3.4.10", 0), ("28.0.0", 1)]
        {
            let found = feed.assess_one(&format!("pkg:golang/example.com/app@v{version}"));
            assert_eq!(found.findings.len(), count, "{version}");
        }
    }
}

#[test]
fn etcds_server_has_the_advisories_on_all_its_paths() {
    let records = [
        advisory("OLD", "Go", "github.com/etcd-io/etcd", "introduced=0 fixed=3.5.9"),
        advisory("ROOT", "Go", "go.etcd.io/etcd/v3", "introduced=0 fixed=3.5.5"),
    ];
    let feed = Folder::of("Go", &records);
    for (module, expected) in [
        ("go.etcd.io/etcd@v3.4.16", &["OLD", "ROOT"][..]),
        ("go.etcd.io/etcd/server/v3@v3.5.6", &["OLD"]),
        ("go.etcd.io/etcd/client/v3@v3.5.0", &[]),
        ("github.com/coreos/etcd@v3.3.13%2Bincompatible", &[]),
    ] {
        assert_eq!(ids(&feed.assess_one(&format!("pkg:golang/{module}"))), expected, "{module}");
    }
}
