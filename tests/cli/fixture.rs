//! Inventories with everything that has tripped other tools' writers.

use layerprint::advisory::Assessment;
use layerprint::export::{Document, Format};
use layerprint::inventory::{Release, Sbom};
use serde_json::{Value, json};

use crate::support::{LayerBuilder, TestImage, sha256, stack};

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
            json!({"source": {"name": "openssl"}, "licenses": ["ASL 2.0", "MIT"]}),
        ),
        ("pkg:pypi/pdfminer.six@20231228", json!({"evidence": "Verified", "licenses": ["MIT"]})),
        ("pkg:pypi/flask@3.0.0", json!({"evidence": "Conflict", "claimedVersion": "3.1.1"})),
        ("pkg:pypi/flask@3.0.0", json!({"evidence": "Fingerprint"})),
        (
            "pkg:pypi/six",
            json!({"evidence": "Fingerprint", "closestVersions": ["1.16.0"], "parent": "1"}),
        ),
        ("pkg:pypi/idna@3.6", json!({"evidence": "Modified", "modifiedFiles": ["idna/core.py"]})),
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
        ("pkg:conda/zlib@1.3.1", Value::Null),
        ("pkg:generic/node@20.11.0", Value::Null),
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
