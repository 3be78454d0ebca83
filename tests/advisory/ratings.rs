//! Each CVE's own severity, the order of findings, and how marking a finding changes the counts.

use layerprint_scanner::advisory::triage::Exception;
use layerprint_scanner::advisory::{Assessment, Finding, Marker, Severity, Source};
use layerprint_scanner::inventory::Package;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::feed_server::Server;
use crate::support::feeds::{
    Folder, advisory, days_ago, feed_from, ids, inventory, on_cve, os, package, with,
};

pub fn rated(severity: &str, record: Value) -> Value {
    with(record, "database_specific", json!({"severity": severity}))
}

fn scored(cve: &str, ecosystem: &str) -> Value {
    let vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
    let record = on_cve(cve, advisory("SCORED", ecosystem, "other", "introduced=0"));
    with(record, "severity", json!([{"type": "CVSS_V3", "score": vector}]))
}

fn severities(assessment: &Assessment) -> Vec<(&str, Severity)> {
    assessment.findings.iter().map(|finding| (&*finding.id, finding.severity)).collect()
}

/// Marks the findings with these ids.
pub struct Marks {
    pub exploited: &'static str,
    pub excepted: fn(&str) -> bool,
}

impl Marker for Marks {
    fn mark(&self, _: &Package, finding: &mut Finding) {
        let exception = json!({"status": "not_affected", "reason": "unused", "source": "test"});
        finding.exploited = Some(finding.id == self.exploited);
        finding.exception = (self.excepted)(&finding.id)
            .then(|| serde_json::from_value::<Exception>(exception).unwrap());
    }

    fn knows_exploited(&self) -> bool {
        true
    }
}

#[test]
fn each_cve_of_an_erratum_has_its_own_rating_where_any_dump_has_one() {
    let erratum = |id, name, summary: &str, cves: &[&str]| {
        let record = advisory(id, "AlmaLinux:9", name, "introduced=0 fixed=2-1");
        with(with(record, "summary", json!(summary)), "related", json!(cves))
    };
    let records = [
        erratum(
            "ALSA-1",
            "node",
            "Important: node update",
            &["CVE-2099-1", "CVE-2099-2", "CVE-2099-3"],
        ),
        erratum("ALSA-2", "other", "Low: other update", &["CVE-2099-3"]),
    ];
    let lenders = [scored("CVE-2099-1", "Bitnami"), scored("CVE-2099-3", "Bitnami")];
    let feed = Folder::of("AlmaLinux", &records).and("Bitnami", &lenders);
    let assessment =
        feed.assess(Some(&os("almalinux", "9")), &[package("pkg:rpm/almalinux/node@1-1")]);
    assert_eq!(
        severities(&assessment),
        [
            ("CVE-2099-1", Severity::Critical),
            ("CVE-2099-2", Severity::High),
            ("CVE-2099-3", Severity::Low)
        ]
    );
    assert_eq!(assessment.findings[0].score, Some(9.8));
}

#[test]
fn an_unrated_finding_borrows_a_rating_and_a_rated_one_keeps_its_own() {
    let record = |id, cve| on_cve(cve, advisory(id, "Go", "stdlib", "introduced=0"));
    let own = [
        record("GO-1", "CVE-2099-1"),
        rated("LOW", record("GO-2", "CVE-2099-2")),
        record("GO-3", "CVE-2099-3"),
    ];
    let withdrawn = with(scored("CVE-2099-3", "Debian:12"), "withdrawn", days_ago(1));
    let lenders = [scored("CVE-2099-1", "Debian:12"), scored("CVE-2099-2", "Debian:12"), withdrawn];
    let folder = Folder::of("Go", &own).and("Debian", &lenders);
    let (feed, image) = (folder.feed(), inventory(None, &[package("pkg:golang/stdlib@1.22.0")]));
    feed.fetch_for(&image);
    assert_eq!(
        severities(&feed.assess(&image)),
        [
            ("CVE-2099-1", Severity::Critical),
            ("CVE-2099-2", Severity::Low),
            ("CVE-2099-3", Severity::Unrated)
        ]
    );
    assert_eq!(feed.status().len(), 1, "no image needs the lender");
}

#[test]
fn an_excepted_finding_leaves_every_count_and_an_exploited_one_comes_first() {
    let record = |id| rated(id, advisory(id, "PyPI", "demo", "introduced=0"));
    let folder = Folder::of("PyPI", &["CRITICAL", "HIGH", "LOW"].map(record));
    let (feed, image) = (folder.feed(), inventory(None, &[package("pkg:pypi/demo@1")]));
    feed.fetch_for(&image);
    let marks = Marks { exploited: "LOW", excepted: |id| id == "CRITICAL" };
    let marked = feed.assess_with(&image, &marks);
    assert_eq!(ids(&marked), ["LOW", "HIGH", "CRITICAL"]);
    let summary = &marked.summary;
    assert_eq!(
        [summary.critical, summary.high, summary.exploited, summary.excepted],
        [0, 1, 1, 1].map(Some)
    );

    let mut stored = feed.assess(&image);
    assert_eq!((ids(&stored)[0], stored.summary.exploited), ("CRITICAL", None));
    stored.mark(&image, &Marks { exploited: "HIGH", excepted: |_| true });
    assert_eq!((stored.summary.exploited, stored.summary.excepted), (Some(0), Some(3)));
    stored.mark(&image, &marks);
    assert_eq!(stored, marked);
}

/// Go's records have no ratings, and each of the other databases rates a CVE of its own.
fn unrated_go_feed() -> Folder {
    let unrated = ["CVE-2099-1", "CVE-2099-2", "CVE-2099-3"]
        .map(|cve| on_cve(cve, advisory(&format!("GO-{cve}"), "Go", "stdlib", "introduced=0")));
    Folder::of("Go", &unrated)
        .and("Bitnami", &[scored("CVE-2099-1", "Bitnami")])
        .and("Debian", &[scored("CVE-2099-2", "Debian:12")])
        .and("PyPI", &[scored("CVE-2099-3", "PyPI")])
}

#[test]
fn ratings_are_the_same_from_a_folder_and_a_server_whatever_was_scanned_before() {
    let folder = unrated_go_feed();
    let server = Server::of(folder.path());
    let image = inventory(None, &[package("pkg:golang/stdlib@1.22.0")]);
    for source in [Source::Folder(folder.path().into()), Source::Server(server.url.clone())] {
        for earlier in [vec![], vec![package("pkg:pypi/other@1")]] {
            let cache = TempDir::new().unwrap();
            feed_from(source.clone(), cache.path()).fetch_for(&inventory(None, &earlier));
            let feed = feed_from(source.clone(), cache.path());
            feed.fetch_for(&image);
            let summary = feed.assess(&image).summary;
            assert_eq!((summary.critical, summary.unrated), (Some(2), Some(1)), "{source:?}");
        }
    }
}

#[test]
fn a_source_of_ratings_that_cannot_be_read_is_a_gap_of_the_feed() {
    for damaged in ["Bitnami", "Debian"] {
        let folder = unrated_go_feed();
        folder.put(damaged, b"PK");
        let summary = folder.assess_one("pkg:golang/stdlib@1.22.0").summary;
        assert!(summary.feed_incomplete);
        assert!(summary.gap().unwrap().contains(&format!("ratings of the {damaged} advisories")));
    }
}
