//! Real files of Amazon, Fedora, Oracle, Photon OS and endoflife.date.

use std::fs;

use itertools::Itertools;
use layerprint_scanner::advisory::Assessment;

use super::samples;
use crate::support::feeds::{Folder, described, ids, message, os, package};
use crate::support::{python, run};

fn sample(path: &str) -> Vec<u8> {
    fs::read(samples().join(path)).unwrap()
}

fn assess(feed: &Folder, system: &str, release: &str, purl: &str) -> Assessment {
    let assessment =
        feed.assess(Some(&os(system, release)), &[package(&format!("pkg:rpm/x/{purl}"))]);
    assert!(
        assessment.summary.feed_updated.is_some() && !message(&assessment).contains("skipped"),
        "{assessment:?}"
    );
    assessment
}

fn repository(path: &str, file: &str) -> Folder {
    let (feed, name) = (Folder::empty(), file.rsplit('/').next().unwrap());
    let metadata =
        format!(r#"<repomd><data type="updateinfo"><location href="{name}"/></data></repomd>"#);
    feed.write(&format!("{path}/repodata/repomd.xml"), metadata);
    feed.write(&format!("{path}/{name}"), sample(file));
    feed
}

#[test]
fn amazons_updateinfo_is_read() {
    let feed = repository("Amazon Linux/2", "amazon/updateinfo_2.xml.gz");
    let found = assess(&feed, "amzn", "2", "kernel@4.9.70-1.amzn2");
    let expected =
        ["CVE-2017-5715", "CVE-2017-5754"].map(|it| format!("{it} Critical 4.9.76-38.79.amzn2"));
    assert_eq!(described(&found), expected);
    assert_eq!(found.findings[0].aliases, ["ALAS-2018-939", "ALAS2-2018-939"]);
}

#[test]
fn fedoras_updateinfo_is_read_and_a_bugfix_is_no_finding() {
    let feed = repository("Fedora/43", "fedora/updateinfo.xml.zst");
    let found =
        feed.assess(Some(&os("fedora", "43")), &[package("pkg:rpm/x/python3-boto3@1-1.fc43")]);
    assert!(found.findings.is_empty() && !message(&found).contains("skipped"), "{found:?}");
    // The sample has only that bugfix. A file that was not read would give another message.
    assert!(message(&found).ends_with("holds no advisory for this ecosystem"), "{found:?}");
}

#[test]
fn oracles_oval_is_read() {
    for file in ["oracle/com.oracle.elsa-all.xml.bz2", "oracle/several.xml.bz2"] {
        let feed = Folder::empty();
        feed.write("Oracle Linux/com.oracle.elsa-all.xml.bz2", sample(file));
        let on = |build| {
            assess(&feed, "ol", "5.1", &format!("bind-libs@30:9.3.3-{build}.el5?arch=x86_64"))
        };
        assert_eq!(
            ids(&on(7)).into_iter().sorted().collect_vec(),
            ["CVE-2007-0493", "CVE-2007-0494"]
        );
        assert_eq!(ids(&on(8)), [""; 0]);
    }
}

#[test]
fn photons_list_is_read() {
    let feed = Folder::empty();
    feed.write("Photon OS/cve_data_photon4.0.json", sample("photon/cve_data_photon4.0.json"));
    let found = assess(&feed, "photon", "4.0", "curl-libs@8.1.2-1.ph4");
    assert_eq!(described(&found), ["CVE-2025-9086 High 8.16.0-1.ph4"]);
}

#[test]
fn endoflife_dates_answer_is_read() {
    let feed = Folder::empty();
    feed.write("End of life/products.json", sample("endoflife/products-full.json"));
    let found = feed.assess(Some(&os("ubuntu", "23.10")), &[]);
    assert!(found.summary.end_of_life && !message(&found).contains("not renewed"), "{found:?}");
}

#[test]
fn the_built_in_dates_are_those_of_endoflife_date() {
    let mut script = python("scripts/support_dates.py");
    let written = run(script.arg(samples().join("endoflife/products")));
    let table = include_str!("../../../crates/scanner/src/ecosystem/advisories/support.tsv");
    assert_eq!(written.success(), table);
}
