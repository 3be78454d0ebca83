//! Records that do not apply, or apply in part, and the shapes in which they come.

use layerprint_scanner::advisory::State;
use layerprint_scanner::inventory::Package;
use serde_json::{Value, json};

use super::clearance::{assert_clear, assert_gap, old_flaw};
use super::native::{by_repository, commits};
use crate::support::feeds::{
    Folder, advisory, built_from, days_ago, ids, inside, on_cve, os, package, with,
};

const CURL: &str = "https://github.com/curl/curl";
const NODE: &str = "https://github.com/nodejs/node";

/// For each version, `certain`, `possible` or `clear`.
fn verdicts(feed: &Folder, project: &str, versions: &str) -> String {
    let verdict = |version| {
        let assessment = feed.assess_one(&format!("pkg:generic/{project}@{version}"));
        let finding = assessment.findings.first();
        finding.map_or("clear", |finding| if finding.possible { "possible" } else { "certain" })
    };
    versions.split(' ').map(verdict).collect::<Vec<_>>().join(" ")
}

fn described(name: &str, events: &str, details: &str) -> Value {
    with(advisory("BIT-1", "Bitnami", name, events), "details", json!(details))
}

fn extracted(repository: &str, events: Value) -> Folder {
    let range = with(
        commits(repository, ""),
        "database_specific",
        with(json!({}), "extracted_events", events),
    );
    Folder::of("GIT", &[by_repository("CVE-2099-1", &[range], "")])
}

fn group(source: &str, start: &str, fix: &str) -> Value {
    json!({"source": source, "range": [{"introduced": start}, {"fixed": fix}]})
}

#[test]
fn a_backport_that_only_the_description_names_ends_the_certain_range_of_its_line() {
    let details = "A hook runs. It is fixed in v2.40.3, v2.41.2, and v2.43.1.";
    let git = Folder::of("Bitnami", &[described("git", "introduced=0 fixed=2.43.1", details)]);
    assert_eq!(
        verdicts(&git, "git", "2.40.2 2.40.3 2.40.9 2.41.0 2.41.2 2.42.0 2.43.1"),
        "certain possible possible certain possible certain clear"
    );
    let fix = git.assess_one("pkg:generic/git@2.40.2").findings.remove(0).fixed_version;
    assert_eq!(fix.as_deref(), Some("2.40.3"));

    let details = "Prior to 18.19.1 and 20.0.0 before 20.11.1, a parser hangs.";
    let node = Folder::of("Bitnami", &[described("node", "introduced=0 fixed=20.11.1", details)]);
    assert_eq!(verdicts(&node, "node", "18.19.0 18.20.4 20.0.0"), "certain possible certain");
}

#[test]
fn the_fix_of_a_library_inside_the_product_ends_nothing() {
    let record = described("node", "introduced=0 fixed=20.11.1", "Zlib before 1.3.1 overflows.");
    assert_eq!(verdicts(&Folder::of("Bitnami", &[record]), "node", "1.3.1"), "certain");
}

#[test]
fn a_range_from_zero_that_has_shown_no_fix_for_months_is_only_possible() {
    for (age, expected) in [(10, "certain"), (200, "possible")] {
        for name in ["python", "redis"] {
            let record = with(described(name, "introduced=0", ""), "published", days_ago(age));
            assert_eq!(verdicts(&Folder::of("Bitnami", &[record]), name, "3.14.0"), expected);
        }
    }
}

#[test]
fn the_flaws_of_javafx_apply_only_to_a_jdk_that_has_it() {
    for (details, plain) in [
        ("A flaw in Oracle Java SE (component: JavaFX).", 0),
        ("libxslt before 1.1.43 frees twice.", 0),
        ("A flaw in Oracle Java SE (component: AWT, JavaFX).", 1),
        ("FreeType overflows a buffer.", 1),
    ] {
        let feed =
            Folder::of("Bitnami", &[described("java", "introduced=0 fixed=8.0.451", details)]);
        let count = |purl| feed.assess_one(purl).findings.len();
        assert_eq!(count("pkg:generic/openjdk@1.8.0_382"), plain, "{details}");
        assert_eq!(count("pkg:generic/openjdk@1.8.0_382?javafx=true"), 1, "{details}");
    }
}

#[test]
fn a_fuzzers_crash_is_certain_only_if_it_has_a_fix() {
    for (repository, name, tag) in [(CURL, "curl", "curl-8_1_0"), (NODE, "node", "v8.1.0")] {
        let fixed = commits(repository, "");
        let unfixed = with(fixed.clone(), "events", json!([{"introduced": "751d503f54"}]));
        for (range, expected) in [(fixed, "certain"), (unfixed, "possible")] {
            let feed = Folder::of("GIT", &[by_repository("OSV-2099-1", &[range], tag)]);
            assert_eq!(verdicts(&feed, name, "8.1.0"), expected);
        }
    }
}

#[test]
fn of_grouped_events_the_most_reliable_source_that_gives_versions_counts() {
    let system = json!("cpe:2.3:o:debian:debian_linux:*:*:*:*:*:*:*:*");
    let groups = json!([
        group("AFFECTED_FIELD", "0", "751d503f54596d6d"),
        with(group("CPE_RANGE", "0", "12.0"), "cpe", system),
        group("CPE_RANGE", "7.69.0", "8.4.0"),
        group("DESCRIPTION", "0", "9.0.0"),
    ]);
    assert_eq!(
        verdicts(&extracted(CURL, groups), "curl", "7.68.0 8.3.0 8.4.0"),
        "clear certain clear"
    );
}

#[test]
fn ranges_that_each_start_at_zero_are_the_fixes_of_several_release_lines() {
    let grouped = json!([group("CPE_RANGE", "0", "18.19.1"), group("CPE_RANGE", "0", "20.11.1")]);
    let flat = json!([{"introduced": "0"}, {"fixed": "18.19.1"}, {"introduced": "0"}, {"fixed": "20.11.1"}]);
    for events in [grouped, flat] {
        assert_eq!(
            verdicts(&extracted(NODE, events), "node", "16.0.0 18.19.1 18.20.0 20.11.0 20.11.1"),
            "certain clear clear certain clear"
        );
    }
}

#[test]
fn events_of_an_unknown_shape_are_counted_and_named_and_deny_the_all_clear() {
    for events in [json!([{"between": ["7.0", "8.4.0"]}]), json!({"fixed": "8.4.0"})] {
        let assessment = extracted(CURL, events).assess_one("pkg:generic/curl@8.3.0");
        assert_gap(&assessment, State::Partial, "which versions are affected by CVE-2099-1");
        assert_gap(&assessment, State::Partial, "skipped 1 of the GIT records");
        assert!(assessment.summary.feed_incomplete && assessment.findings[0].possible);
    }
}

#[test]
fn a_record_on_one_architecture_applies_to_no_other() {
    for (system, database) in [("wolfi", "Wolfi"), ("chainguard", "Chainguard")] {
        let records = ["x86_64", "aarch64", "source"].map(|architecture| {
            let mut record = advisory(architecture, database, "zlib", "introduced=0");
            let purl = format!("pkg:apk/{system}/zlib?arch={architecture}");
            record["affected"][0]["package"]["purl"] = json!(purl);
            record
        });
        let zlib = package(&format!("pkg:apk/{system}/zlib@1.3-r0?arch=x86_64"));
        let assessment = Folder::of(database, &records).assess(Some(&os(system, "1")), &[zlib]);
        assert_eq!(ids(&assessment), ["source", "x86_64"]);
    }
}

#[test]
fn only_packages_that_hold_the_kernel_have_its_flaws() {
    for (kind, system, line, source, names, affected) in [
        (
            "deb",
            "debian",
            "Debian:12",
            "linux",
            "linux-kbuild-6.1 linux-perf bpftool",
            "linux-image-6.1.0-9-amd64",
        ),
        (
            "deb",
            "debian",
            "Debian:12",
            "linux-aws",
            "linux-aws-headers-6.8.0-9",
            "linux-modules-6.8.0-9-aws",
        ),
        ("deb", "debian", "Debian:12", "linux-atm", "linux-libc-dev", "atm-tools"),
        ("rpm", "rocky", "Rocky Linux:12", "kernel", "kernel-devel python3-perf", "kernel-core"),
    ] {
        let feed = Folder::of(
            line.split(':').next().unwrap(),
            &[advisory("A", line, source, "introduced=0")],
        );
        let names = names.split(' ').chain([affected]);
        let built = |name| built_from(&format!("pkg:{kind}/{system}/{name}@6.1-1"), source, None);
        let assessment =
            feed.assess(Some(&os(system, "12")), &names.map(built).collect::<Vec<_>>());
        let flawed: Vec<_> = assessment.findings.iter().map(|finding| &finding.package).collect();
        assert_eq!(flawed, [affected]);
    }
}

#[test]
fn what_was_added_to_a_hardened_image_is_matched_against_the_distribution_that_it_came_from() {
    const DOCKER: &str = "Docker Hardened Images";
    for (kind, release, base, line) in
        [("deb", "13", "Debian", "Debian:13"), ("apk", "3.22", "Alpine", "Alpine:v3.22")]
    {
        let own = Package {
            supplier: Some(format!("{DOCKER} <dhi@docker.com>")),
            ..package(&format!("pkg:{kind}/dhi/tar@1.35"))
        };
        let packages = [own, package(&format!("pkg:{kind}/dhi/expat@2.7"))];
        let feed = Folder::of(DOCKER, &[old_flaw(&format!("{DOCKER}:{base}:{release}"), "tar")]);
        let assess = |feed: &Folder| feed.assess(Some(&os("dhi", release)), &packages);
        assert_gap(&assess(&feed), State::Partial, base);

        let flaws = ["tar", "expat"].map(|name| advisory(name, line, name, "introduced=0"));
        let assessment = assess(&feed.and(base, &flaws));
        assert_eq!(ids(&assessment), ["expat"]);
        assert_clear(&assessment);
    }
}

#[test]
fn an_archive_that_osv_does_not_publish_is_not_missed() {
    for (system, purl) in
        [("photon", "pkg:rpm/photon/zlib@1.3-1"), ("dhi", "pkg:deb/dhi/zlib@1.3-1+dhi1")]
    {
        let feed = Folder::of("npm", &[old_flaw("npm", "demo")]);
        let assessment = feed.assess(Some(&os(system, "5")), &[package(purl)]);
        assert_gap(&assessment, State::Unknown, "the feed lacks");
        assert!(!assessment.summary.feed_incomplete);
    }
}

#[test]
fn an_install_that_is_split_over_several_packages_has_each_flaw_once() {
    let flaw = on_cve("CVE-2099-1", advisory("BIT-1", "Bitnami", "python", "introduced=0 fixed=4"));
    let feed = Folder::of("Bitnami", &[flaw]);
    let install = |kind: &str, database: &str, names: [&str; 3]| {
        let [alias, library, main] = names.map(|name| Package {
            id: format!("{database}/{name}"),
            location: format!("{database}/{name}").into(),
            ..package(&format!("pkg:{kind}/{name}@3.12.1"))
        });
        let id = format!("{database}/program");
        [Package { id, ..inside(&library, "pkg:generic/python@3.12.1") }, alias, library, main]
    };
    let names = ["cpython", "libpython", "python"];
    let installs = [
        install("conda", "/opt/conda/conda-meta", names),
        install("conda", "/opt/conda/envs/app/conda-meta", names),
        install("nix", "/nix/store", ["python3", "python3-minimal", "python"]),
    ];
    let findings = feed.assess(None, &installs.concat()).findings;
    assert_eq!(findings.iter().map(|it| &it.package).collect::<Vec<_>>(), ["python"; 3]);
}
