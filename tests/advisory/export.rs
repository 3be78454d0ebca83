//! `layerprint export` against a real API server.

use layerprint::api::Contents;
use layerprint::inventory::Problem;
use serde_json::Value;

use crate::cluster::{Cluster, REPORTS};
use crate::fixture::{Folder, advisory, package};
use crate::reports::{allow, column, holding, store, with_kubeconfig, within};
use crate::support::{LayerBuilder, TestImage, layerprint, run};

/// Stores the report on an image of `count` packages, and asserts that every format is exported
/// as `scan` prints it. Returns the namespace.
fn assert_export_equals_scan(count: usize) -> String {
    let add = |layer: LayerBuilder, number| {
        let metadata = format!("Metadata-Version: 2.1\nName: demo{number}\nVersion: 1.{number}\n");
        let folder = format!("usr/lib/python3.11/site-packages/demo{number}-1.{number}.dist-info");
        layer.file(&format!("{folder}/METADATA"), metadata)
    };
    let image = TestImage::new([(0..count).fold(LayerBuilder::default(), add)]);
    let last = format!("demo{}", count - 1);
    let feed = Folder::of("PyPI", &[advisory("CVE-2020-0001", "PyPI", &last, "introduced=0")]);
    let print = |arguments: &[&str], format| {
        let mut command = layerprint();
        command.env("SOURCE_DATE_EPOCH", "1700000000").env("LAYERPRINT_ADVISORIES", feed.path());
        command.env("KUBECONFIG", Cluster::shared().kubeconfig("default"));
        run(command.args(arguments).args(["-o", format])).success()
    };
    let scan = |format| print(&["scan", &image.reference(), "--no-cache"], format);

    let json = scan("json");
    let mut report: Value = serde_json::from_str(&json).unwrap();
    let assessment = serde_json::from_value(report["vulnerabilities"].take()).unwrap();
    let contents = Contents { sbom: serde_json::from_value(report).unwrap(), assessment };
    assert_eq!((contents.sbom.packages.len(), contents.assessment.findings.len()), (count, 1));
    let namespace = Cluster::shared().namespace();
    store(&namespace, "app", &contents);

    let export = |format| print(&["export", "app", "-n", &namespace], format);
    // `assert_eq!` would print megabytes.
    assert!(export("json") == json, "the JSON differs");
    for format in ["cyclonedx-json", "spdx-json"] {
        assert!(export(format) == scan(format), "{format} differs");
    }
    namespace
}

#[test]
fn a_report_is_exported_as_scan_prints_its_image() {
    let namespace = assert_export_equals_scan(30);
    let kubeconfig = Cluster::shared().kubeconfig(&namespace);
    let document = with_kubeconfig(&kubeconfig, &["export", "containersbom.layerprint.dev/app"]);
    let document: Value = serde_json::from_str(&document.success()).unwrap();
    assert_eq!(document["vulnerabilities"][0]["id"], "CVE-2020-0001");
}

#[test]
fn a_report_of_20000_packages_is_exported_and_searched_whole_or_not_at_all() {
    let (cluster, namespace) = (Cluster::shared(), assert_export_equals_scan(20_000));
    let table = within(&namespace, &["find", "demo*999"]).success();
    assert_eq!(column(&table, "PACKAGE").len(), 20);

    allow("skimmer", Some(&namespace), &["containersboms"]);
    within(&namespace, &["export", "app", "--as", "skimmer"]).fails_with("containersbomchunks");
    let result = within(&namespace, &["find", "demo9999", "--as", "skimmer"]);
    assert_eq!(result.code, Some(4), "{}", result.stderr);

    let chunks = format!("{REPORTS}/namespaces/{namespace}/containersbomchunks");
    let name = cluster.list(&chunks)[0]["metadata"]["name"].take();
    cluster.delete(&format!("{chunks}/{}", name.as_str().unwrap()));
    within(&namespace, &["export", "app"]).fails_with("is missing");
}

#[test]
fn an_incomplete_inventory_is_exported_with_a_warning_and_exit_code_4() {
    let namespace = Cluster::shared().namespace();
    let mut contents = holding(&[package("pkg:pypi/demo@1.0")]);
    contents.sbom.problems.push(Problem { path: "/var/lib/rpm".into(), cause: "damaged".into() });
    store(&namespace, "app", &contents);
    let result = within(&namespace, &["export", "app"]);
    assert_eq!(result.code, Some(4));
    assert!(result.stdout.contains("pkg:pypi/demo@1.0") && result.stderr.contains("/var/lib/rpm"));
}

#[test]
fn what_cannot_be_exported_is_named() {
    let namespace = Cluster::shared().namespace();
    within(&namespace, &["export", "app"]).fails_with("has no ContainerSBOM app");
    within(&namespace, &["export", "app", "--as", "stranger"]).fails_with("cannot get");
    within(&namespace, &["export", "app", "--context", "typo"]).fails_with("typo");
    within(&namespace, &["export", "app", "--kubeconfig", "/none"]).fails_with("/none");
    assert!(within(&namespace, &["export", "shop/app"]).stderr.contains("namespace with -n"));
}
