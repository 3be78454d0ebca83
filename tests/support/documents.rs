//! Inventories with everything that has tripped other tools' writers.

use std::process::Command;

use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::export::{Document, Format};
use layerprint_scanner::inventory::{Release, Sbom};
use serde_json::{Value, json};

use crate::support::{LayerBuilder, TestImage, layerprint, sha256, stack};

pub fn package(id: &str, purl: &str, fields: &Value) -> Value {
    let release: Release = purl.parse().unwrap();
    let mut package = json!({"id": id, "name": release.name, "version": release.version,
        "ecosystem": release.ecosystem, "purl": release.purl(), "evidence": "Declared",
        "location": format!("/opt/{id}"), "layer": 0});
    package.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    package
}

pub fn sbom(os: [&str; 2], packages: &[Value]) -> Sbom {
    let image = json!({"name": "registry.example/shop:1", "digest": sha256(b"manifest"),
        "platform": "linux/amd64", "layers": [sha256(b"layer")]});
    serde_json::from_value(json!({"image": image, "os": {"id": os[0], "version": os[1]},
        "packages": packages, "problems": [], "coverage": {"files": 9, "unaccountedFiles": 1}}))
    .unwrap()
}

/// Every language ecosystem and every kind of evidence, on an rpm distribution.
pub fn awkward() -> Sbom {
    let packages = [
        (
            "pkg:rpm/redhat/openssl-libs@3.0.7-27.el9?arch=x86_64&epoch=1",
            json!({"source": {"name": "openssl"}, "licenses": ["ASL 2.0", "MIT"],
                "supplier": "Red Hat, Inc. <http://example.org/bugs>"}),
        ),
        (
            "pkg:pypi/pdfminer.six@20231228",
            json!({"evidence": "Verified", "licenses": ["MIT"], "dependsOn": ["5"],
                "supplier": "A (small) team <team@example.org>", "checksum": sha256(b"wheel")}),
        ),
        ("pkg:pypi/flask@3.0.0", json!({"evidence": "Conflict", "claimedVersion": "3.1.1"})),
        ("pkg:pypi/flask@3.0.0", json!({"evidence": "Fingerprint"})),
        (
            "pkg:pypi/six",
            json!({"evidence": "Fingerprint", "closestVersions": ["1.16.0"], "parent": "1",
                "versionRange": {"atLeast": "1.15.0", "below": "1.17.0"}}),
        ),
        (
            "pkg:pypi/idna@3.6",
            json!({"evidence": "Modified", "modifiedFiles": ["idna/core.py"], "patched": true}),
        ),
        ("pkg:pypi/gpg@1.15.1", json!({"parent": "0", "ownedByOs": true})),
        (
            "pkg:cargo/wasi@0.11.0%2Bwasi-snapshot",
            json!({"licenses": ["Apache-2.0 WITH LLVM-exception"]}),
        ),
        ("pkg:npm/%40babel/core@7.24.0", json!({"licenses": ["MIT or ISC", "Zlib"]})),
        ("pkg:maven/org.slf4j/slf4j-api@2.0.9", json!({"licenses": ["Ours, \"see\"\n<LICENSE>"]})),
        (
            "pkg:golang/github.com/docker/cli@v29.4.3%2Bincompatible",
            json!({"licenses": ["GPL-2.0+"]}),
        ),
        ("pkg:golang/stdlib@1.22.1", json!({"parent": "10"})),
        ("pkg:gem/rake@13.1.0", json!({"licenses": ["Ruby", "BSD-2-Clause"]})),
        ("pkg:composer/monolog/monolog@3.5.0", Value::Null),
        ("pkg:nuget/Newtonsoft.Json@13.0.3", Value::Null),
        ("pkg:conda/zlib@1.3.1", json!({"checksum": "sha256:short"})),
        (
            "pkg:generic/node@20.11.0",
            json!({"cpe": "cpe:2.3:a:nodejs:node.js:20.11.0:*:*:*:*:*:*:*"}),
        ),
        (
            "pkg:pypi/yaml@6.0",
            json!({"evidence": "Inferred", "guessed": true, "dependsOn": ["18"]}),
        ),
        ("pkg:pypi/circular@1.0", json!({"dependsOn": ["17"]})),
    ];
    let numbered = packages.iter().enumerate();
    let packages: Vec<_> =
        numbered.map(|(id, (purl, it))| package(&id.to_string(), purl, it)).collect();
    sbom(["rhel", "9.4"], &packages)
}

pub const DPKG_STATUS: &str = "Package: libssl3\nStatus: install ok installed\nArchitecture: amd64
Source: openssl\nVersion: 3.0.11-1~deb12u2\n\nPackage: zlib1g\nStatus: install ok installed
Architecture: amd64\nSource: zlib\nVersion: 1:1.2.13.dfsg-1\n";

pub fn debian() -> LayerBuilder {
    LayerBuilder::default()
        .file("etc/os-release", "ID=debian\nVERSION_ID=\"12\"\n")
        .file("var/lib/dpkg/status", DPKG_STATUS)
}

/// Really installed Python and npm packages on [`debian`].
pub fn application() -> TestImage {
    let installed = LayerBuilder::default()
        .tree("usr/local/lib/python3.11/site-packages", &stack("shop", "2024-01-15"))
        .tree("app", &stack("site", "2025-06-15"));
    TestImage::new([debian(), installed])
}

pub fn render(sbom: &Sbom, assessment: Option<&Assessment>, format: Format) -> String {
    let mut bytes = Vec::new();
    let document = Document { sbom, assessment, created: jiff::Timestamp::UNIX_EPOCH };
    document.write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Findings of every kind, on the packages of [`awkward`].
pub fn assessment() -> Assessment {
    let exception = |status, justification: Option<&str>| {
        json!({"exception": {"status": status, "justification": justification, "source": "shop.vex",
            "reason": "It is never called", "expires": "2999-01-01T00:00:00Z"}})
    };
    let unreachable = Some("vulnerable_code_not_in_execute_path");
    let findings = [
        (
            "CVE-2020-0001",
            "2",
            json!({"fixedVersion": "3.0.1", "score": 9.8, "exploited": true,
            "epss": 0.5, "aliases": ["GHSA-1"], "title": "See [this](https://example.org) {0}"}),
        ),
        ("CVE-2020-0001", "3", json!({"fixedVersion": "3.0.1"})),
        ("RHSA-2020:0002", "0", json!({"severity": "Unrated"})),
        ("GHSA-aaaa", "4", json!({"possible": true})),
        ("CVE-2020-0004", "5", exception("not_affected", unreachable)),
        ("CVE-2020-0005", "5", exception("affected", None)),
        ("CVE-2020-0006", "5", exception("fixed", None)),
    ];
    let packages = awkward().packages;
    let findings = findings.map(|(id, package_id, fields)| {
        let package = packages.iter().find(|package| package.id == package_id).unwrap();
        let mut finding = json!({"id": id, "packageId": package_id, "package": package.name,
            "version": package.version.as_deref().unwrap_or("1.16.0"), "severity": "High"});
        finding.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap());
        finding
    });
    serde_json::from_value(json!({"summary": {"state": "Current"}, "findings": findings})).unwrap()
}

pub fn scan(image: &TestImage, flags: &[&str]) -> Command {
    let mut command = layerprint();
    command.args(["scan", &image.reference(), "--no-cache"]).args(flags);
    command
}

/// npm packages, each written `NAME@VERSION`.
pub fn node_modules(releases: &[&str]) -> LayerBuilder {
    releases.iter().fold(LayerBuilder::default(), |layer, release| {
        let (name, version) = release.rsplit_once('@').unwrap();
        let manifest = json!({"name": name, "version": version, "author": "A team"}).to_string();
        let layer = layer.file(&format!("app/node_modules/{name}/package.json"), manifest);
        layer.file(&format!("app/node_modules/{name}/index.js"), "")
    })
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn line<'a>(text: &'a str, start: &str) -> &'a str {
    let found = text.lines().find(|line| line.starts_with(start));
    found.unwrap_or_else(|| panic!("no {start} in {text}"))
}
