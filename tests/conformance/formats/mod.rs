//! Our documents against the official schemas, and against the NTIA's minimum elements.

use std::process::Command;

use layerprint_scanner::export::Format;
use layerprint_scanner::inventory::{Ecosystem, Problem, Release, Sbom};
use serde_json::json;
use tempfile::TempDir;

use crate::support::documents::{
    self, application, assessment, awkward, node_modules, package, render, sbom,
};
use crate::support::{LayerBuilder, Run, TestImage, data, layerprint, python, run, scan};

const SCHEMAS: [(Format, &str); 2] = [
    (Format::CyclonedxJson, "schemas/bom-1.6.schema.json"),
    (Format::SpdxJson, "schemas/spdx-2.3-document.schema.json"),
];

const OF_FINDINGS: [(Format, &str); 3] = [
    SCHEMAS[0],
    (Format::Sarif, "schemas/sarif-2.1.0.schema.json"),
    (Format::Openvex, "schemas/openvex.schema.json"),
];

fn validate(document: &str, schema: &str) -> Run {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("document.json");
    std::fs::write(&path, document).unwrap();
    run(python("tests/conformance/formats/validate.py").arg(data(schema)).arg(path))
}

#[track_caller]
fn assert_valid(sbom: &Sbom) {
    for (format, schema) in SCHEMAS {
        validate(&render(sbom, None, format), schema).success();
    }
}

#[test]
fn epochs_dotted_names_and_licence_exceptions_are_valid() {
    let mut sbom = awkward();
    assert_valid(&sbom);
    sbom.problems.push(Problem { path: "/a\nb".into(), cause: "truncated".into() });
    assert_valid(&sbom);
}

#[test]
fn an_image_with_no_packages_is_valid() {
    let image = TestImage::new([LayerBuilder::default().file("hello", "world")]);
    assert_valid(&scan(&image.reference(), &[]));
    assert_valid(&scan(&format!("dir:{}", image.path().display()), &[]));
}

#[test]
fn real_apk_and_rpm_databases_are_valid() {
    for (file, path) in
        [("apk-installed", "lib/apk/db/installed"), ("rpm-bdb-Packages", "var/lib/rpm/Packages")]
    {
        let database = std::fs::read(data("package-databases").join(file)).unwrap();
        let sbom =
            scan(&TestImage::new([LayerBuilder::default().file(path, database)]).reference(), &[]);
        assert!(!sbom.packages.is_empty());
        assert_valid(&sbom);
    }
}

#[test]
fn every_listed_licence_and_an_endless_version_are_valid() {
    let licensed = spdx::identifiers::LICENSES.iter().enumerate().map(|(id, licence)| {
        package(&id.to_string(), "pkg:npm/a@1", &json!({"licenses": [licence.name]}))
    });
    let endless = Release::new(Ecosystem::Npm, "b", Some("1".repeat(2000))).purl();
    let packages: Vec<_> = licensed.chain([package("long", &endless, &json!({}))]).collect();
    assert_valid(&sbom(["debian", "12"], &packages));
}

#[test]
fn a_real_application_with_its_vulnerabilities_is_valid() {
    let image = application();
    let print = |format| {
        let mut command = layerprint();
        command.args(["scan", &image.reference(), "--no-cache", "-o", format, "--advisories"]);
        run(command.arg(data("osv"))).success()
    };
    let cyclonedx = print("cyclonedx-json");
    assert!(cyclonedx.contains("\"PYSEC-") || cyclonedx.contains("\"CVE-"));
    validate(&cyclonedx, SCHEMAS[0].1).success();
    validate(&print("spdx-json"), SCHEMAS[1].1).success();
    validate(&print("sarif"), OF_FINDINGS[1].1).success();
    validate(&print("openvex"), OF_FINDINGS[2].1).success();
}

#[test]
fn certain_possible_and_accepted_findings_are_valid_and_a_wrong_status_is_not() {
    for (format, schema) in OF_FINDINGS {
        let document = render(&awkward(), Some(&assessment()), format);
        validate(&document, schema).success();
        let wrong =
            document.replace("\"not_affected\"", "\"shelf\"").replace("\"warning\"", "\"shelf\"");
        validate(&wrong, schema).fails_with("shelf");
    }
    validate(&render(&awkward(), None, Format::Sarif), OF_FINDINGS[1].1).success();
}

#[test]
fn openvex_without_findings_is_valid() {
    let (mut folder, mut clear) = (awkward(), assessment());
    (folder.image.name, folder.image.digest) = ("dir:/srv/my app".into(), None);
    clear.findings.clear();
    for (sbom, assessment) in [(awkward(), Some(&clear)), (folder, None)] {
        validate(&render(&sbom, assessment, Format::Openvex), OF_FINDINGS[2].1).success();
    }
}

/// The checker's verdict on an image of these packages, which also validates the document.
fn ntia_report(packages: LayerBuilder) -> serde_json::Value {
    let status = "Package: zlib1g\nStatus: install ok installed\nVersion: 1:1.2.13.dfsg-1\n\
        Maintainer: Debian (zlib) Team <zlib@example.org>\n";
    let base = documents::debian().file("var/lib/dpkg/status", status);
    let (image, folder) = (TestImage::new([base, packages]), TempDir::new().unwrap());
    let flags = ["--supplier", "Example, Inc.", "-ospdx-json=image.spdx.json"];
    run(documents::scan(&image, &flags).current_dir(&folder)).success();
    let mut checker =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.tools/python/bin/ntia-checker"));
    run(checker.args(["--output", "json", "image.spdx.json"]).current_dir(&folder))
        .stdout
        .parse()
        .unwrap()
}

#[test]
fn the_ntia_minimum_elements_are_there_where_metadata_names_the_suppliers() {
    let report = ntia_report(node_modules(&["@a/b@1.0.0"]));
    assert_eq!(report["isConformant"], true, "{report:#}");
    assert_eq!(report["totalNumberComponents"], 4);

    let anonymous = r#"{"name": "nobodys", "version": "1.0.0"}"#;
    let report = ntia_report(
        node_modules(&["nobodys@1.0.0"]).file("app/node_modules/nobodys/package.json", anonymous),
    );
    assert_eq!(report["componentSuppliers"]["nonconformantComponents"], json!(["nobodys"]));
}

#[test]
fn the_validator_notices_a_wrong_value() {
    for (format, schema) in SCHEMAS {
        let document = render(&awkward(), None, format);
        let wrong =
            document.replace("\"library\"", "\"shelf\"").replace("\"LIBRARY\"", "\"shelf\"");
        validate(&wrong, schema).fails_with("shelf");
    }
}
