//! Amazon Linux, Fedora, Oracle Linux and Photon OS, each in its publisher's format.

use layerprint_scanner::advisory::{Source, State};
use serde_json::json;

use crate::support::feed_server::Server;
use crate::support::feeds::{Folder, described, feed_from, ids, inventory, message, os, package};
use crate::support::publishers::{erratum, update};

fn found(feed: &Folder, system: (&str, &str), purl: &str) -> Vec<String> {
    described(&feed.assess(Some(&os(system.0, system.1)), &[package(&format!("pkg:rpm/x/{purl}"))]))
}

fn cve(number: u32) -> String {
    format!(r#"<reference id="CVE-2099-000{number}" type="cve"/>"#)
}

#[test]
fn amazons_updates_apply_to_their_release_and_an_extra_to_its_series() {
    let feed = Folder::empty()
        .with_updates(
            "Amazon Linux/2",
            &[update("ALAS2-2099-1", "security", &(cve(1) + &cve(2)), "php 5.4.16 46.amzn2")],
        )
        .with_updates(
            "Amazon Linux/2/extras/php8.1",
            &[update("ALAS2PHP8.1-2099-1", "security", &cve(3), "php 8.1.29 1.amzn2")],
        )
        .with_updates(
            "Amazon Linux/2023",
            &[update("ALAS2023-2099-1", "security", &cve(4), "php 8.2.1 1.amzn2023")],
        );
    feed.write(
        "Amazon Linux/2/extras-catalog.json",
        json!({"topics": [{"n": "php8.1"}, {"n": "absent"}]}).to_string(),
    );
    let core = ["CVE-2099-0001 High 5.4.16-46.amzn2", "CVE-2099-0002 High 5.4.16-46.amzn2"];
    assert_eq!(found(&feed, ("amzn", "2"), "php@5.4.16-45.amzn2"), core);
    assert_eq!(found(&feed, ("amzn", "2"), "php@5.4.16-46.amzn2"), [""; 0]);
    assert_eq!(
        found(&feed, ("amzn", "2"), "php@8.1.2-1.amzn2"),
        ["CVE-2099-0003 High 8.1.29-1.amzn2"]
    );
    assert_eq!(
        found(&feed, ("amzn", "2023"), "php@8.2.0-1.amzn2023"),
        ["CVE-2099-0004 High 8.2.1-1.amzn2023"]
    );
}

#[test]
fn fedoras_cves_are_read_from_free_text_and_other_updates_are_no_findings() {
    let bug = r#"<reference id="1234" title="CVE-2099-0001 curl: a flaw [fedora-all]"/>"#;
    let updates = [
        update("FEDORA-2099-a", "security", bug, "curl 8.2 1.fc90"),
        update("FEDORA-2099-b", "security", "", "curl 8.3 1.fc90"),
        update("FEDORA-2099-c", "bugfix", "", "curl 8.4 1.fc90"),
    ];
    let feed = Folder::empty().with_updates("Fedora/90", &updates);
    let expected = ["CVE-2099-0001 High 8.2-1.fc90", "FEDORA-2099-b High 8.3-1.fc90"];
    assert_eq!(found(&feed, ("fedora", "90"), "curl@8.1-1.fc90"), expected);
}

#[test]
fn oracles_fixes_are_compared_only_with_builds_of_their_kind_and_architecture() {
    let feed = Folder::empty().with_oval(&[
        erratum(
            "ELSA-2099-1",
            "CVE-2099-1",
            &["x86_64 glibc 0:2.34-9.el9", "aarch64 glibc 0:2.34-9.0.1.el9"],
        ),
        erratum("ELSA-2099-2", "CVE-2099-2", &["x86_64 glibc 2:2.34-9.ksplice1.el9"]),
    ]);
    for (purl, expected) in [
        ("glibc@2.34-8.el9?arch=x86_64", &["CVE-2099-1 Medium 2.34-9.el9"][..]),
        ("glibc@2.34-9.el9?arch=x86_64", &[]),
        ("glibc@2.34-9.0.0.el9?arch=aarch64", &["CVE-2099-1 Medium 2.34-9.0.1.el9"]),
        ("glibc@2:2.34-8.ksplice1.el9?arch=x86_64", &["CVE-2099-2 Medium 2:2.34-9.ksplice1.el9"]),
    ] {
        assert_eq!(found(&feed, ("ol", "9.4"), purl), expected, "{purl}");
    }
}

#[test]
fn photons_list_gives_fixed_and_unfixed_flaws_and_no_placeholders() {
    let row = |id, fix, status| json!({"cve_id": id, "pkg": "curl", "cve_score": 7.5, "res_ver": fix, "status": status});
    let rows = [
        row("CVE-2099-1", "8.2-1.ph5", "Fixed"),
        row("CVE-2099-2", "NA", "Affected"),
        row("CVE-2099-3", "NA", "Not Affected"),
        row("UNK-1", "9-1.ph5", "Fixed"),
    ];
    let feed = Folder::empty();
    feed.write("Photon OS/cve_data_photon5.0.json", format!("\u{feff}{}", json!(rows)));
    let expected = ["CVE-2099-1 High 8.2-1.ph5", "CVE-2099-2 High NotFixed"];
    assert_eq!(found(&feed, ("photon", "5.0"), "curl@8.1-1.ph5"), expected);
}

#[test]
fn a_report_names_the_source_that_its_feed_lacks() {
    for (system, version, source) in [
        ("amzn", "2023", "Amazon Linux/2023"),
        ("fedora", "90", "Fedora/90"),
        ("ol", "9.4", "Oracle Linux"),
        ("centos", "9", "Red Hat VEX"),
    ] {
        let assessment =
            Folder::empty().assess(Some(&os(system, version)), &[package("pkg:rpm/x/a@1-1")]);
        assert_eq!(
            (assessment.summary.state, assessment.summary.feed_incomplete),
            (State::Unknown, false)
        );
        assert!(
            message(&assessment).contains(&format!("the feed lacks {source}")),
            "{assessment:?}"
        );
    }
}

#[test]
fn a_mirror_is_asked_for_one_release_and_again_only_for_its_metadata() {
    let folder = Folder::empty()
        .with_updates("Fedora/90", &[update("FEDORA-2099-a", "security", &cve(1), "a 2 1")]);
    let server = Server::of(folder.path());
    let feed = feed_from(Source::Server(server.url.clone()), &folder.cache());
    let sbom = inventory(Some(&os("fedora", "90")), &[package("pkg:rpm/x/a@1-1")]);
    feed.fetch_for(&sbom);
    feed.refresh();
    assert_eq!(ids(&feed.assess(&sbom)), ["CVE-2099-0001"]);
    let paths = server.requests().into_iter().map(|it| it.uri().path().to_owned());
    let files = paths.filter_map(|it| Some(it.strip_prefix("/Fedora/")?.to_owned()));
    let expected =
        ["repomd.xml", "updateinfo.xml.gz", "repomd.xml"].map(|it| format!("90/repodata/{it}"));
    assert_eq!(files.collect::<Vec<_>>(), expected);
}

#[test]
fn a_damaged_repository_is_blamed_on_the_feed() {
    let feed = Folder::empty().with_updates("Fedora/90", &[]);
    for (contents, cause) in [(Some("<updates><update>"), "truncated"), (None, "is missing")] {
        let file = feed.path().join("Fedora/90/repodata/updateinfo.xml.gz");
        match contents {
            Some(xml) => std::fs::write(file, crate::support::gzip(xml.as_bytes())).unwrap(),
            None => std::fs::remove_file(file).unwrap(),
        }
        let assessment = feed.assess(Some(&os("fedora", "90")), &[package("pkg:rpm/x/a@1-1")]);
        assert!(
            assessment.summary.feed_incomplete && message(&assessment).contains(cause),
            "{assessment:?}"
        );
    }
}
