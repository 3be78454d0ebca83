//! `layerprint export` against a real API server.

use layerprint_kubernetes::api::Contents;
use layerprint_scanner::inventory::Problem;
use serde_json::{Value, json};

use super::reports::{
    affected, allow, column, holding, only, store, store_with, watched, with_kubeconfig, within,
};
use crate::support::cluster::{Cluster, REPORTS};
use crate::support::feeds::{Folder, advisory, package};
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
    let namespace = watched();
    store(&namespace, "app", &contents);

    let export = |format| print(&["export", "app", "-n", &namespace], format);
    // `assert_eq!` would print megabytes.
    assert!(export("json") == json, "the JSON differs");
    for format in ["cyclonedx-json", "spdx-json", "sarif", "openvex"] {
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
    assert!(result.stderr.contains("containersbomchunks"), "{}", result.stderr);
    assert_eq!(result.code, Some(4));

    let chunks = format!("{REPORTS}/namespaces/{namespace}/containersbomchunks");
    let name = cluster.list(&chunks)[0]["metadata"]["name"].take();
    cluster.delete(&format!("{chunks}/{}", name.as_str().unwrap()));
    within(&namespace, &["export", "app"]).fails_with("is missing");
}

#[test]
fn an_incomplete_inventory_is_exported_with_a_warning_and_exit_code_4() {
    let namespace = watched();
    let mut contents = holding(&[package("pkg:pypi/demo@1.0")]);
    contents.sbom.problems.push(Problem { path: "/var/lib/rpm".into(), cause: "damaged".into() });
    store(&namespace, "app", &contents);
    let result = within(&namespace, &["export", "app"]);
    assert_eq!(result.code, Some(4));
    assert!(result.stdout.contains("pkg:pypi/demo@1.0") && result.stderr.contains("/var/lib/rpm"));
}

#[test]
fn a_finding_whose_exception_has_expired_is_counted_again() {
    let exception = json!({"exception": {"status": "affected", "reason": "Later", "source": "vex",
        "expires": "2020-01-01T00:00:00Z"}});
    let mut contents = affected(&[("CVE-2020-0001 pkg:pypi/demo@1 Critical", exception)]);
    (contents.assessment.summary.critical, contents.assessment.summary.excepted) =
        (Some(0), Some(1));
    let namespace = watched();
    store(&namespace, "app", &contents);
    let json: Value = within(&namespace, &["export", "app", "-ojson"]).success().parse().unwrap();
    let summary = &json["vulnerabilities"]["summary"];
    assert_eq!((&summary["critical"], summary.get("excepted")), (&json!(1), None));
}

#[test]
fn what_cannot_be_exported_is_named() {
    let namespace = watched();
    within(&namespace, &["export", "app"]).fails_with("has no ContainerSBOM app");
    within(&namespace, &["export", "app", "--as", "stranger"]).fails_with("cannot get");
    within(&namespace, &["export", "app", "--context", "typo"]).fails_with("typo");
    within(&namespace, &["export", "app", "--kubeconfig", "/none"]).fails_with("/none");
    assert!(within(&namespace, &["export", "shop/app"]).stderr.contains("namespace with -n"));
}

#[test]
fn all_writes_every_running_image_and_an_index_that_names_those_without_a_document() {
    let (cluster, folder) = (Cluster::shared(), tempfile::tempdir().unwrap());
    let (first, second) = (watched(), cluster.namespace());
    let watch = cluster.mark_watched(&second);
    store(&first, "web", &only("pkg:pypi/flask@3.0.0"));
    store(&second, "web", &only("pkg:npm/express@4.0.0"));
    store_with(&second, "old", &only("pkg:npm/old@1.0.0"), |it| {
        it["usage"]["running"] = json!(false);
    });
    let out = folder.path().join("new/sboms");
    let export = |flags: &[&str]| {
        let arguments = ["export", "--all", "--out", out.to_str().unwrap(), "-n", &first];
        within(&second, &[&arguments, flags].concat())
    };
    let read = |file: &str| std::fs::read_to_string(out.join(file)).unwrap();

    export(&[]).success();
    let index: Value = read("index.json").parse().unwrap();
    let images = index["images"].as_array().unwrap();
    assert_eq!((images.len(), &index["missing"]), (2, &json!([])));
    for (namespace, name) in [(&first, "flask"), (&second, "express")] {
        let image = images.iter().find(|image| image["namespace"] == **namespace).unwrap();
        assert_eq!(image["workloads"], json!([{"kind": "Deployment", "name": "web"}]));
        let document: Value = read(image["file"].as_str().unwrap()).parse().unwrap();
        assert_eq!(document["components"][0]["name"], name);
    }
    assert!(!out.join(format!("{second}/old.cdx.json")).exists());

    store_with(&first, "failed", &holding(&[]), |status| status["summary"] = Value::Null);
    let unreported = json!([{"image": "job:1", "workloads": [], "cause": "over quota"}]);
    cluster.patch(&watch, &json!({"spec": {"unreported": unreported, "unreportedCount": 1}}));
    assert_eq!(export(&["-o", "spdx-json", "--include-stopped"]).code, Some(4));
    let missing = read("index.json").parse::<Value>().unwrap()["missing"].to_string();
    assert!(missing.contains("job:1") && missing.contains("\"failed\""), "{missing}");
    assert!(read(&format!("{second}/old.spdx.json")).contains("pkg:npm/old@1.0.0"));
}
