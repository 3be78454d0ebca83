//! Source packages and distribution releases.

use layerprint_scanner::advisory::{Assessment, Severity, State};
use layerprint_scanner::inventory::{Os, Package};
use serde_json::{Value, json};

use crate::support::feeds::{Folder, advisory, built_from, ids, os, package, with};

fn written(database: &str, records: &str, system: &Os, packages: &[Package]) -> Assessment {
    Folder::of(database, &serde_json::from_str::<Vec<Value>>(records).unwrap())
        .assess(Some(system), packages)
}

fn debian(release: &str, packages: &[Package]) -> Assessment {
    written("Debian", include_str!("records/Debian.json"), &os("debian", release), packages)
}

fn alpine(release: &str, package: Package) -> Assessment {
    written("Alpine", include_str!("records/Alpine.json"), &os("alpine", release), &[package])
}

fn libssl(version: &str) -> Package {
    built_from(&format!("pkg:deb/debian/libssl3@{version}"), "openssl", None)
}

#[test]
fn a_debian_update_and_its_cves_count_once_each_and_a_withdrawn_record_not_at_all() {
    let assessment = debian("12", &[libssl("3.0.14-1~deb12u1")]);
    assert_eq!(ids(&assessment), ["CVE-2099-0001", "CVE-2099-0002"]);
    let finding = &assessment.findings[0];
    assert_eq!(finding.package, "libssl3");
    assert_eq!(finding.aliases, ["DEBIAN-CVE-2099-0001", "DSA-9001-1"]);
    assert_eq!(finding.severity, Severity::Critical);
    assert_eq!(finding.fixed_version.as_deref(), Some("3.0.14-1~deb12u2"));
    assert_eq!(finding.title, "Invented for tests: an overflow.");
    assert!(debian("12", &[libssl("3.0.14-1")]).findings.is_empty());
}

#[test]
fn only_the_images_own_release_applies() {
    assert!(debian("11", &[libssl("1.1.1w-0+deb11u2")]).findings.is_empty());
    let libssl = built_from("pkg:apk/alpine/libssl3@3.1.4-r9", "openssl", None);
    assert_eq!(ids(&alpine("3.18.4", libssl.clone())), ["CVE-2099-0101"]);
    assert!(alpine("3.19.0", libssl).findings.is_empty());
}

#[test]
fn alpine_versions_compare_by_their_suffixes() {
    assert_eq!(
        ids(&alpine("3.18.4", package("pkg:apk/alpine/openssh@9.3_p1-r3"))),
        ["CVE-2099-0102"]
    );
    assert!(alpine("3.18.4", package("pkg:apk/alpine/openssh@9.3_p10-r0")).findings.is_empty());
}

#[test]
fn the_source_packages_version_is_compared_where_the_binarys_differs() {
    let bsdutils =
        built_from("pkg:deb/debian/bsdutils@1:2.38.1-5+b1", "util-linux", Some("2.38.1-5"));
    let assessment = debian("12", &[bsdutils]);
    assert_eq!(ids(&assessment), ["CVE-2099-0004"]);
    assert_eq!(assessment.findings[0].version, "1:2.38.1-5+b1");
}

#[test]
fn the_distributions_rating_outranks_the_cvss_score() {
    let finding = &debian("12", &[package("pkg:deb/debian/tar@1.34")]).findings[0];
    assert_eq!((finding.severity, finding.score), (Severity::Low, Some(9.8)));
    assert_eq!(finding.fixed_version, None);
}

#[test]
fn kernel_headers_do_not_inherit_the_kernels_advisories() {
    let headers = built_from("pkg:deb/debian/linux-libc-dev@6.1.0-1", "linux", None);
    assert!(debian("12", &[headers]).findings.is_empty());
}

#[test]
fn a_release_or_a_distribution_that_the_feed_lacks_is_unknown() {
    let summary = debian("14", &[libssl("1")]).summary;
    assert_eq!((summary.state, summary.critical), (State::Unknown, None));
    assert_eq!(summary.not_covered, ["debian 14"]);

    let feed = Folder::of("AlmaLinux", &[advisory("A-1", "AlmaLinux:9", "bash", "introduced=0")]);
    let summary =
        feed.assess(Some(&os("unheard", "9")), &[package("pkg:rpm/fedora/bash@5-1")]).summary;
    assert_eq!(summary.message.unwrap(), "unheard 9 was not checked: OSV does not cover it");
}

#[test]
fn each_distribution_finds_its_release_among_others() {
    for (kind, id, version, own, other) in [
        ("deb", "ubuntu", "22.04", "Ubuntu:22.04:LTS", "Ubuntu:Pro:FIPS-updates:22.04:LTS"),
        ("deb", "ubuntu", "18.04", "Ubuntu:Pro:18.04:LTS", "Ubuntu:18.10"),
        ("apk", "wolfi", "20230201", "Wolfi", "Chainguard"),
        (
            "rpm",
            "rhel",
            "9.4",
            "Red Hat:enterprise_linux:9::baseos",
            "Red Hat:rhel_eus:9.4::baseos",
        ),
        (
            "rpm",
            "rhel",
            "10.0",
            "Red Hat:enterprise_linux:10.0",
            "Red Hat:enterprise_linux_eus:10.0",
        ),
        ("rpm", "photon", "5.0", "Photon OS:5.0", "Photon OS:4.0"),
        ("apk", "clnstrt", "3.20", "CleanStart", "Wolfi"),
        (
            "apk",
            "bellsoft-hardened-containers",
            "stream",
            "BellSoft Hardened Containers:stream",
            "Alpaquita:stream",
        ),
        (
            "apk",
            "dhi",
            "3.24",
            "Docker Hardened Images:Alpine:3.24",
            "Docker Hardened Images:Alpine:3.23",
        ),
        (
            "deb",
            "dhi",
            "13",
            "Docker Hardened Images:Debian:13",
            "Docker Hardened Images:Alpine:13",
        ),
        ("rpm", "rocky", "9.3", "Rocky Linux:9", "Rocky Linux:8"),
        ("rpm", "azurelinux", "3.0", "Azure Linux:3", "Azure Linux:2"),
        (
            "rpm",
            "sles",
            "15.5",
            "SUSE:Linux Enterprise Module for Basesystem 15 SP5",
            "SUSE:Linux Enterprise Server 15",
        ),
        (
            "rpm",
            "sles",
            "12.5",
            "SUSE:Linux Enterprise Server 12 SP5-LTSS",
            "SUSE:Linux Enterprise Micro 12.5",
        ),
        ("rpm", "opensuse-leap", "15.6", "openSUSE:Leap 15.6", "openSUSE:Tumbleweed"),
        ("rpm", "opensuse-tumbleweed", "20250101", "openSUSE:Tumbleweed", "openSUSE:Leap 15.6"),
        ("rpm", "openEuler", "22.03", "openEuler:22.03-LTS-SP3", "openEuler:22.03-LTS"),
    ] {
        let records = [("OWN", own), ("OTHER", other)]
            .map(|(id, it)| advisory(id, it, "zlib", "introduced=0"));
        let feed = Folder::of(own.split(':').next().unwrap(), &records);
        let system =
            Os { pretty_name: Some(format!("{id} {version} (LTS-SP3)")), ..os(id, version) };
        let assessment =
            feed.assess(Some(&system), &[package(&format!("pkg:{kind}/x/zlib@1.2-1"))]);
        assert_eq!(ids(&assessment), ["OWN"], "{own}");
    }
}

#[test]
fn an_erratum_gives_its_rating_to_each_cve_and_a_source_rpm_takes_the_binarys_epoch() {
    let erratum =
        advisory("RLSA-1", "Rocky Linux:9", "openssl", "introduced=0 fixed=1:3.0.7-25.el9");
    let erratum = with(erratum, "summary", json!("Important: openssl security update"));
    let feed =
        Folder::of("Rocky Linux", &[with(erratum, "related", json!(["CVE-2099-1", "CVE-2099-2"]))]);
    let high = |version: &str| {
        let libs = built_from(
            &format!("pkg:rpm/rocky/openssl-libs@{version}?epoch=1"),
            "openssl",
            Some(version),
        );
        feed.assess(Some(&os("rocky", "9.3")), &[libs]).summary.high
    };
    assert_eq!([high("3.0.7-24.el9"), high("3.0.7-25.el9")], [Some(2), Some(0)]);
}
