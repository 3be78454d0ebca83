//! Red Hat's VEX, on RHEL and on its rebuilds.

use jiff::{Timestamp, ToSpan};
use layerprint_scanner::advisory::{FixState, Severity, State};
use layerprint_scanner::inventory::{Os, Package};
use serde_json::json;

use crate::support::feeds::{
    Folder, advisory, built_from, described, ids, inventory, message, on_cve, os, package, with,
};
use crate::support::publishers::{VEX_ARCHIVE, Vex, erratum, vex_archive};

const NINE: &str = "enterprise_linux:9::baseos";

fn zlib(version: &str) -> Package {
    package(&format!("pkg:rpm/redhat/zlib@{version}"))
}

fn unfixed(cve: &str, severity: &str) -> Vex {
    Vex::of(cve, severity).with("known_affected", NINE, "zlib?arch=src")
}

fn fixed(cve: &str, severity: &str, version: &str) -> Vex {
    Vex::of(cve, severity).with("fixed", NINE, &format!("zlib@{version}?arch=src"))
}

fn on(feed: &Folder, system: &Os, package: Package) -> Vec<String> {
    described(&feed.assess(Some(system), &[package]))
}

fn on_rhel(feed: &Folder, package: Package) -> Vec<String> {
    on(feed, &os("rhel", "9.4"), package)
}

#[test]
fn unfixed_flaws_have_their_state_and_rank_below_fixable_ones_of_their_severity() {
    let feed = Folder::empty().with_vex(&[
        unfixed("CVE-2099-1", "Important").remark("none_available", "Affected"),
        unfixed("CVE-2099-2", "Important").remark("none_available", "Fix deferred"),
        unfixed("CVE-2099-3", "Important").remark("no_fix_planned", "Will not fix"),
        fixed("CVE-2099-4", "Important", "1.2-5.el9").remark("vendor_fix", "RHSA-2099:1"),
        fixed("CVE-2099-5", "Low", "1.2-6.el9"),
        fixed("CVE-2099-6", "Critical", "1.2-4.el9"),
        Vex::of("CVE-2099-7", "Critical").with("known_not_affected", NINE, "zlib?arch=src"),
        Vex::of("CVE-2099-8", "Critical").with("known_affected", "enterprise_linux:8", "zlib"),
        Vex::of("CVE-2099-9", "Low").with("under_investigation", NINE, "zlib"),
    ]);
    let assessment = feed.assess(Some(&os("rhel", "9.4")), &[zlib("1.2-4.el9")]);
    let expected = [
        "CVE-2099-4 High 1.2-5.el9",
        "CVE-2099-1 High NotFixed",
        "CVE-2099-2 High Deferred",
        "CVE-2099-3 High WontFix",
        "CVE-2099-5 Low 1.2-6.el9",
        "CVE-2099-9 Low NotFixed",
    ];
    assert_eq!(described(&assessment), expected);
    assert_eq!(assessment.findings[0].aliases, ["RHSA-2099:1"]);
    assert_eq!(assessment.findings[0].fix_state, Some(FixState::Fixed));
    let summary = &assessment.summary;
    assert_eq!((summary.state, message(&assessment)), (State::Current, ""));
    assert_eq!((summary.high, summary.unfixed_count(Severity::High)), (Some(4), 3));
}

#[test]
fn red_hats_rating_of_the_product_replaces_the_score_in_osv() {
    let erratum = advisory(
        "RHSA-2099:1",
        &format!("Red Hat:{NINE}"),
        "zlib",
        "introduced=0 fixed=0:1.2-5.el9",
    );
    let score =
        json!([{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]);
    let feed = Folder::of("Red Hat", &[on_cve("CVE-2099-1", with(erratum, "severity", score))]);
    let without = feed.assess(Some(&os("rhel", "9.4")), &[zlib("1.2-4.el9")]);
    assert_eq!(described(&without), ["CVE-2099-1 Critical 1.2-5.el9"]);
    assert_eq!(without.summary.state, State::Current);
    assert!(message(&without).contains("the feed lacks Red Hat VEX"), "{without:?}");

    let feed =
        feed.with_vex(&[fixed("CVE-2099-1", "Important", "1.2-5.el9").remark("impact", "Low")]);
    assert_eq!(on_rhel(&feed, zlib("1.2-4.el9")), ["CVE-2099-1 Low 1.2-5.el9"]);
}

#[test]
fn a_cve_reaches_only_the_binaries_that_have_it() {
    let feed = Folder::empty().with_vex(&[Vex::of("CVE-2099-1", "Low")
        .with("fixed", NINE, "webkit@2-1.el9?arch=src")
        .with("fixed", NINE, "webkit-jsc@2-1.el9?arch=x86_64")
        .with("known_not_affected", NINE, "webkit-doc@2-1.el9?arch=noarch")
        .with("known_not_affected", NINE, "glib2@2-1.el9?arch=src")]);
    for (name, source, count) in
        [("webkit-jsc", "webkit", 1), ("webkit-doc", "webkit", 0), ("glib2", "glib2", 0)]
    {
        let binary = built_from(&format!("pkg:rpm/redhat/{name}@1-1.el9"), source, Some("1-1.el9"));
        assert_eq!(on_rhel(&feed, binary).len(), count, "{name}");
    }
}

#[test]
fn a_fix_on_an_extended_line_clears_only_its_own_builds() {
    let flaw = fixed("CVE-2099-1", "Low", "1.2-9.el9_4");
    let feed = Folder::empty().with_vex(&[flaw.with(
        "fixed",
        "rhel_eus:9.2::baseos",
        "zlib@1.2-4.el9_2.1?arch=src",
    )]);
    assert_eq!(on_rhel(&feed, zlib("1.2-4.el9_2.1")), [""; 0]);
    assert_eq!(on_rhel(&feed, zlib("1.2-7.el9_3")), ["CVE-2099-1 Low 1.2-9.el9_4"]);
}

#[test]
fn a_modules_fix_is_compared_with_the_version_of_the_installed_module() {
    let module = "nodejs@20-9040020240807145403.9?arch=src&rpmmod=nodejs:20";
    let feed =
        Folder::empty().with_vex(&[Vex::of("CVE-2099-1", "Low").with("fixed", NINE, module)]);
    for (label, count) in [
        ("nodejs:20:9040020240419140200:rhel9", 1),
        ("nodejs:20:9040020240807145403:rhel9", 0),
        ("nodejs:18:9040020240419140200:rhel9", 0),
    ] {
        let node =
            package(&format!("pkg:rpm/redhat/nodejs@20.1-1.module%2Bel9.4.0%2B1?rpmmod={label}"));
        assert_eq!(on_rhel(&feed, node).len(), count, "{label}");
    }
}

#[test]
fn a_module_of_unknown_date_possibly_lacks_a_fix_for_its_own_release() {
    let module = "ruby@3.1-9040020240807145403.9?arch=src&rpmmod=ruby:3.1";
    let feed =
        Folder::empty().with_vex(&[Vex::of("CVE-2099-1", "Low").with("fixed", NINE, module)]);
    for (name, version, minor, expected) in [
        ("ruby", "3.1.4", 3, "CVE-2099-1"),
        ("ruby", "3.1.4", 4, "CVE-2099-1?"),
        ("ruby", "3.1.4", 5, ""),
        ("ruby-libs", "3.1.4", 3, "CVE-2099-1"),
        ("ruby-addon", "0.2", 3, ""),
    ] {
        let purl =
            format!("pkg:rpm/redhat/{name}@{version}-1.module%2Bel9.{minor}.0%2B1?rpmmod=ruby:3.1");
        assert_eq!(
            on_rhel(&feed, package(&purl)).concat().split(' ').next(),
            Some(expected),
            "{purl}"
        );
    }
}

#[test]
fn oracle_linux_possibly_has_what_its_own_errata_are_silent_about() {
    let own = erratum("ELSA-2099-1", "CVE-2099-1", &["x86_64 zlib 0:1.2-4.0.1.el9"]);
    let feed =
        Folder::empty().with_vex(&[unfixed("CVE-2099-1", "Low"), unfixed("CVE-2099-2", "Low")]);
    let assess = |feed: &Folder| feed.assess(Some(&os("ol", "9.4")), &[zlib("1.2-4.0.1.el9")]);
    assert_eq!(assess(&feed).summary.state, State::Unknown);
    let found = assess(&feed.with_oval(&[own]));
    assert_eq!(
        (described(&found), found.summary.state),
        (vec!["CVE-2099-2? Low NotFixed".into()], State::Current)
    );
}

#[test]
fn rebuilds_inherit_flaws_and_their_own_errata_decide_what_is_fixed() {
    let documents = [unfixed("CVE-2099-1", "Low"), fixed("CVE-2099-2", "Low", "1.2-5.el9_4.1")];
    let own = advisory("ALSA-2099:1", "AlmaLinux:9", "zlib", "introduced=0 fixed=1.2-4.el9.alma.1");
    let feed = Folder::of("AlmaLinux", &[on_cve("CVE-2099-1", own)]).with_vex(&documents);
    let inherited = "CVE-2099-2 Low 1.2-5.el9_4.1";
    assert_eq!(on(&feed, &os("almalinux", "9.4"), zlib("1.2-4.el9.alma.1")), [inherited]);
    let centos = os("centos", "9");
    assert_eq!(on(&feed, &centos, zlib("1.2-5.el9")), [inherited, "CVE-2099-1 Low NotFixed"]);
    assert_eq!(on(&feed, &centos, zlib("1.2-5.el9.centos.1")), ["CVE-2099-1 Low NotFixed"]);
}

#[test]
fn listed_changes_and_deletions_amend_the_archive() {
    let folder =
        Folder::empty().with_vex(&[unfixed("CVE-2099-1", "Low"), unfixed("CVE-2099-2", "Low")]);
    let (feed, sbom) = (folder.feed(), inventory(Some(&os("rhel", "9.4")), &[zlib("1.2-4.el9")]));
    feed.fetch_for(&sbom);
    assert_eq!(ids(&feed.assess(&sbom)), ["CVE-2099-1", "CVE-2099-2"]);

    let row = |path: String| format!("\"{path}\",\"{}\"\r\n", Timestamp::now() + 1.minute());
    let changed = [fixed("CVE-2099-1", "Low", "1.2-5.el9"), unfixed("CVE-2099-3", "Low")];
    for document in &changed {
        folder.write(&format!("Red Hat VEX/{}", document.path()), document.0.to_string());
    }
    folder.write("Red Hat VEX/changes.csv", changed.map(|it| row(it.path())).concat());
    folder.write("Red Hat VEX/deletions.csv", row("2099/cve-2099-2.json".into()));
    feed.refresh();
    assert_eq!(
        described(&feed.assess(&sbom)),
        ["CVE-2099-1 Low 1.2-5.el9", "CVE-2099-3 Low NotFixed"]
    );
}

#[test]
fn a_truncated_archive_is_a_gap_and_leaves_the_last_good_one_in_use() {
    let documents = [unfixed("CVE-2099-1", "Low")];
    let (folder, whole) = (Folder::empty().with_vex(&documents), vex_archive(&documents));
    let assess = || folder.assess(Some(&os("rhel", "9.4")), &[zlib("1.2-4.el9")]);
    folder.write(VEX_ARCHIVE, &whole[..whole.len() - 9]);
    assert!(
        assess().summary.feed_incomplete && message(&assess()).contains("truncated"),
        "{:?}",
        assess()
    );
    folder.write(VEX_ARCHIVE, &whole);
    assert_eq!(ids(&assess()), ["CVE-2099-1"]);
    folder.write(VEX_ARCHIVE, &whole[..whole.len() - 9]);
    assert_eq!(ids(&assess()), ["CVE-2099-1"]);
    assert!(message(&assess()).contains("stay in use"), "{:?}", assess());
}

#[test]
fn a_document_too_large_to_buffer_is_streamed() {
    let mut large = unfixed("CVE-2099-1", "Low");
    large.0["document"]["notes"] = json!(vec!["x".repeat(1 << 10); 17 << 10]);
    let feed = Folder::empty().with_vex(&[large]);
    assert_eq!(on_rhel(&feed, zlib("1.2-4.el9")), ["CVE-2099-1 Low NotFixed"]);
}
