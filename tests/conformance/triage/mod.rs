//! The published samples of OpenVEX, KEV and EPSS.

use layerprint_scanner::advisory::Source;
use layerprint_scanner::advisory::triage::{Catalogues, Statement, read_openvex};
use layerprint_scanner::http::Http;
use serde_json::Value;

use crate::support::data;
use crate::support::triage::Scanned;

fn openvex(names: &[&str]) -> Vec<Statement> {
    names.iter().flat_map(|name| read_openvex(&data(&format!("openvex/{name}"))).unwrap()).collect()
}

#[test]
fn every_sample_gives_all_of_its_statements() {
    let files: Vec<_> = data("openvex").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(files.len() >= 9);
    for file in files {
        let document: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        assert_eq!(
            read_openvex(&file).unwrap().len(),
            document["statements"].as_array().unwrap().len()
        );
    }
}

#[test]
fn trivys_statements_on_its_image_hold_in_each_of_its_registries_and_for_no_other_image() {
    let rows = [
        "pkg:apk/alpine/busybox@1.36.1-r28?arch=x86_64 CVE-2023-42363",
        "pkg:apk/alpine/ssl_client@1.36.1-r28 CVE-2023-42364",
        "pkg:apk/alpine/musl@1.2.5-r0 CVE-2023-42363",
        "pkg:apk/alpine/busybox@1.36.1-r28 CVE-2022-48174",
    ];
    let statements = openvex(&["oci.openvex.json"]);
    for name in
        ["aquasec/trivy:0.53.0", "ghcr.io/aquasecurity/trivy", "public.ecr.aws/aquasecurity/trivy"]
    {
        let mut image = Scanned::new(name, &rows);
        assert_eq!(image.accepted(&statements), [0, 1], "{name}");
        let exception = image.assessment.findings[3].exception.clone().unwrap();
        assert_eq!((&*exception.status, &*exception.reason), ("not_affected", "awk is not used"));
    }
    assert_eq!(Scanned::new("other/trivy", &rows).accepted(&statements), [0; 0]);
}

#[test]
fn trivys_statements_on_its_modules_hold_by_alias_and_only_in_its_program() {
    let helm = "pkg:golang/helm.sh/helm/v3@v3.14.0 CVE-2024-26147";
    let mut image =
        Scanned::new("app", &["pkg:golang/github.com/aquasecurity/trivy@v0.53.0", helm, helm]);
    image.package(2).location = "/usr/bin/helm".to_owned().into();
    assert_eq!(image.accepted(&openvex(&["trivy.openvex.json"])), [1]);
}

#[test]
fn a_statement_on_a_digest_holds_for_that_digest_and_those_versions() {
    let rows = [
        "pkg:apk/alpine/libssl3@3.0.8-r3 CVE-2023-1255",
        "pkg:apk/alpine/libcrypto3@3.0.8-r3 CVE-2023-3817",
        "pkg:apk/alpine/libssl3@3.0.8-r2 CVE-2023-1255",
    ];
    let name = "alpine@sha256:124c7d2707904eea7431fffe91522a01e5a861a624ee31d03372cc1d138a3126";
    let statements = openvex(&["v0.2.0.json"]);
    assert_eq!(Scanned::new(name, &rows).accepted(&statements), [0, 1]);
    assert_eq!(Scanned::new("alpine", &rows).accepted(&statements), [0; 0]);
}

#[test]
fn the_earlier_form_holds_for_the_architectures_that_it_names() {
    let rows = ["x86_64", "aarch64"]
        .map(|it| format!("pkg:apk/wolfi/git@2.39.0-r1?arch={it} CVE-2023-12345"));
    for file in ["v0.0.1.json", "v0.0.1-noversion.json"] {
        assert_eq!(Scanned::new("app", &[&rows[0], &rows[1]]).accepted(&openvex(&[file])), [0]);
    }
}

#[test]
fn an_investigation_accepts_nothing_and_a_later_fix_does_in_either_order() {
    let rows = [
        "pkg:apk/wolfi/bash@1.0.0 CVE-1234-5678",
        "pkg:apk/wolfi/bash@1.0.0 CVE-9876-54321",
        "pkg:apk/wolfi/git@2.41.0-1 CVE-1234-5678",
    ];
    let accepted = |files: &[&str]| Scanned::new("app", &rows).accepted(&openvex(files));
    assert_eq!(accepted(&["v001-1.vex.json", "v020-1.vex.json", "v020-2.vex.json"]), [0; 0]);
    assert_eq!(accepted(&["v001-1.vex.json", "v001-2.vex.json"]), [0]);
    assert_eq!(accepted(&["v001-2.vex.json", "v001-1.vex.json"]), [0]);
}

#[test]
fn cisas_catalogue_and_every_form_of_epss_are_read() {
    for (file, id, is_exploited, score) in [
        ("epss_scores-2021-04-14.csv.gz", "CVE-2020-5902", true, 0.65117),
        ("epss_scores-2021-09-01.csv.gz", "CVE-2018-19571", false, 0.04773),
        ("epss_scores-2022-02-04.csv.gz", "CVE-2020-5902", true, 0.96817),
        ("epss_scores-2023-03-07.csv.gz", "CVE-2018-19571", false, 0.00113),
        ("epss-excerpt.csv", "CVE-1999-0005", false, 0.91963),
    ] {
        let [kev, epss] = ["", file].map(|it| Some(Source::Folder(data("exploitation").join(it))));
        let catalogues = Catalogues::new(kev, epss, Http::default(), None);
        assert!(catalogues.refresh(None).errors.is_empty(), "{file}");
        let mut image = Scanned::new("app", &[&format!("pkg:generic/a@1 {id}")]);
        image.triage(&catalogues.current(), &[], "2030-01-01");
        let finding = &image.assessment.findings[0];
        // This copy of KEV is stale, so it cannot say that a vulnerability is not exploited.
        assert_eq!(
            (finding.exploited, finding.epss),
            (is_exploited.then_some(true), Some(score)),
            "{file}"
        );
    }
}
