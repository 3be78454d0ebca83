//! `scan sbom:FILE`, for our own documents and for those of Syft and Trivy.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use layerprint_scanner::export::Format;
use layerprint_scanner::import;
use layerprint_scanner::inventory::{Problem, Sbom, UnrecognizedFolder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::contents::{jar, zip};
use crate::support::documents::{DPKG_STATUS, awkward, items, node_modules, render};
use crate::support::feeds::{Folder, advisory, archive};
use crate::support::{LayerBuilder, Run, TestImage, layerprint, run};

const SYFT: &str = "syft -q -o cyclonedx-json=syft.cdx -o spdx-json=syft.spdx oci-dir:";
const TRIVY: &str = "trivy image -q --offline-scan --skip-db-update --skip-java-db-update \
    --skip-version-check --disable-telemetry --cache-backend memory";

/// Each finding as `ID PACKAGE`, and then the state.
pub fn findings(source: &str, feed: &Folder) -> BTreeSet<String> {
    let mut command = layerprint();
    command.args(["scan", source, "--no-cache", "-ojson", "--advisories"]).arg(feed.path());
    let result = run(&mut command);
    assert!(matches!(result.code, Some(0 | 4)), "{result:?}");
    let json: Value = result.stdout.parse().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found = items(&json["vulnerabilities"]["findings"]).iter();
    let found = found.map(|it| format!("{} {}", text(&it["id"]), text(&it["package"])));
    found.chain([text(&json["vulnerabilities"]["summary"]["state"])]).collect()
}

fn run_in(folder: &TempDir, line: &str) {
    let words: Vec<_> = line.split_whitespace().collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).env("HOME", folder.path());
    run(command.env("SYFT_CHECK_FOR_APP_UPDATE", "false")).success();
}

/// Has all three tools describe `image` in both standards, and scans each document.
fn assert_all_give(image: &TestImage, feed: &Folder, expected: &[&str]) {
    let expected: BTreeSet<_> = expected.iter().map(ToString::to_string).collect();
    assert_eq!(findings(&image.reference(), feed), expected);
    let (folder, path) = (TempDir::new().unwrap(), image.path().display());
    let ours = env!("CARGO_BIN_EXE_layerprint");
    for line in [
        format!("{SYFT}{path}"),
        format!("{TRIVY} --input {path} -f cyclonedx -o trivy.cdx"),
        format!("{TRIVY} --input {path} -f spdx-json -o trivy.spdx"),
        format!("{ours} scan oci:{path} --no-cache -ocyclonedx-json=our.cdx -ospdx-json=our.spdx"),
    ] {
        run_in(&folder, &line);
    }
    for file in ["syft.cdx", "syft.spdx", "trivy.cdx", "trivy.spdx", "our.cdx", "our.spdx"] {
        let source = format!("sbom:{}", folder.path().join(file).display());
        assert_eq!(findings(&source, feed), expected, "{file}");
    }
}

#[test]
fn every_tools_document_of_a_debian_image_gives_our_findings() {
    let status = format!(
        "{DPKG_STATUS}\nPackage: bsdutils\nStatus: install ok installed\nArchitecture: amd64\n\
         Source: util-linux (2.38.1-5)\nVersion: 1:2.38.1-5+b1\n\n\
         Package: python3-six\nStatus: install ok installed\nArchitecture: all\n\
         Source: six\nVersion: 1.16.0-4\n"
    );
    let (owned, own) = (
        "usr/lib/python3/dist-packages/six-1.16.0.egg-info/PKG-INFO",
        "usr/local/lib/python3.11/site-packages/zope_event-4.0.dist-info/METADATA",
    );
    let base = LayerBuilder::default()
        .file("etc/os-release", "ID=debian\nVERSION_ID=\"12\"\n")
        .file("etc/debian_version", "12.5\n")
        .file("var/lib/dpkg/status", status)
        .file("var/lib/dpkg/info/python3-six.list", format!("/{owned}\n"))
        .file("var/lib/dpkg/info/python3-six.md5sums", format!("{:032}  {owned}\n", 0))
        .file(owned, "Metadata-Version: 2.1\nName: six\nVersion: 1.16.0\n")
        .file(own, "Metadata-Version: 2.1\nName: zope-event\nVersion: 4.0\n");
    let fixed = |id, ecosystem, name, version| {
        advisory(id, ecosystem, name, &format!("introduced=0 fixed={version}"))
    };
    let feed = Folder::of(
        "Debian",
        &[
            fixed("SOURCE-1", "Debian:12", "openssl", "3.0.14-1"),
            fixed("SOURCE-VERSION-1", "Debian:12", "util-linux", "2.38.1-6"),
            fixed("EPOCH-1", "Debian:12", "zlib", "1:1.2.12-1"),
            fixed("OTHER-RELEASE-1", "Debian:11", "zlib", "1:1.3-1"),
        ],
    );
    let python =
        [fixed("OWNED-1", "PyPI", "six", "1.17"), fixed("PYTHON-1", "PyPI", "zope-event", "5")];
    feed.put("PyPI", &archive(&python));
    feed.put("npm", &archive(&[fixed("SCOPED-1", "npm", "@a/b", "2.0.0")]));
    let expected = [
        "Current",
        "SOURCE-1 libssl3",
        "SOURCE-VERSION-1 bsdutils",
        "PYTHON-1 zope-event",
        "SCOPED-1 @a/b",
    ];
    assert_all_give(&TestImage::new([base, node_modules(&["@a/b@1.0.0"])]), &feed, &expected);
}

#[test]
fn every_tools_document_of_an_alpine_image_gives_our_findings() {
    let base = LayerBuilder::default()
        .file("etc/os-release", "ID=alpine\nVERSION_ID=3.18.4\n")
        .file("etc/alpine-release", "3.18.4\n")
        .file("lib/apk/db/installed", "P:libssl3\nV:3.1.3-r0\nA:x86_64\no:openssl\n\n");
    let record = |id, release| advisory(id, release, "openssl", "introduced=0 fixed=3.1.4-r0");
    let feed =
        Folder::of("Alpine", &[record("OWN-1", "Alpine:v3.18"), record("NEXT-1", "Alpine:v3.19")]);
    assert_all_give(&TestImage::new([base]), &feed, &["Current", "OWN-1 libssl3"]);
}

#[test]
fn syfts_guess_at_a_jars_group_hides_no_finding() {
    let bundle = |name: &str| {
        zip(&[("META-INF/MANIFEST.MF", format!("Manifest-Version: 1.0\n{name}").as_bytes())])
    };
    let layer = LayerBuilder::default()
        .file("app/plain-1.0.jar", bundle(""))
        .file("app/web-core-1.0.jar", bundle("Bundle-SymbolicName: org.acme.web-core\n"))
        .file("app/stated-1.0.jar", jar(&["stated"], &[("META-INF/MANIFEST.MF", b"A: b\n")]));
    let record =
        |name| advisory(name, "Maven", &format!("org.acme:{name}"), "introduced=0 fixed=2");
    let feed = Folder::of("Maven", &["plain", "web-core", "stated"].map(record));
    let (image, folder) = (TestImage::new([layer]), TempDir::new().unwrap());
    run_in(&folder, &format!("{SYFT}{}", image.path().display()));
    for file in ["syft.cdx", "syft.spdx"] {
        let found = findings(&format!("sbom:{}", folder.path().join(file).display()), &feed);
        let expected = ["Partial", "plain plain", "stated org.acme:stated", "web-core web-core"];
        assert_eq!(Vec::from_iter(found), expected, "{file}");
    }
}

/// An rpm database with one build of nodejs, of epoch 1 and stream 22.
fn nodejs_database() -> Vec<u8> {
    let (release, number) = ("2.module_el9.8.0+285+5c3b0251", |it| u32::try_from(it).unwrap());
    let (epoch, integer, string) = (1003, 4, 6);
    let (mut index, mut store) = (vec![epoch, integer, 0, 1], 1u32.to_be_bytes().to_vec());
    for (tag, value) in [
        (1000, "nodejs"),
        (1001, "22.1.0"),
        (1002, release),
        (1011, "AlmaLinux"),
        (1022, "x86_64"),
        (1044, &format!("nodejs-22.1.0-{release}.src.rpm")),
        (5096, "nodejs:22:9080020260701000000:rhel9"),
    ] {
        index.extend([tag, string, number(store.len()), 1]);
        store.extend(value.bytes().chain([0]));
    }
    let numbers = [number(index.len() / 4), number(store.len())].into_iter().chain(index);
    let header: Vec<_> = numbers.flat_map(u32::to_be_bytes).chain(store).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = rusqlite::Connection::open(file.path()).unwrap();
    database.execute("CREATE TABLE Packages (hnum INTEGER PRIMARY KEY, blob BLOB)", []).unwrap();
    database.execute("INSERT INTO Packages (blob) VALUES (?)", [header]).unwrap();
    std::fs::read(file.path()).unwrap()
}

#[test]
fn every_tools_document_keeps_an_rpms_epoch_and_module_stream() {
    let base = LayerBuilder::default()
        .file("etc/os-release", "ID=almalinux\nVERSION_ID=\"9.8\"\n")
        .file("etc/almalinux-release", "AlmaLinux release 9.8\n")
        .file("var/lib/rpm/rpmdb.sqlite", nodejs_database());
    let fixed = |id, version| {
        let events = format!("introduced=0 fixed=1:{version}-1.module_el9.8.0+290+0a0a0a0a");
        advisory(id, "AlmaLinux:9", "nodejs", &events)
    };
    let records =
        [fixed("EARLIER-1", "22.0.0"), fixed("OWN-1", "22.2.0"), fixed("STREAM-1", "24.1.0")];
    assert_all_give(
        &TestImage::new([base]),
        &Folder::of("AlmaLinux", &records),
        &["Current", "OWN-1 nodejs"],
    );
}

#[test]
fn our_own_documents_give_back_all_that_matching_and_the_all_clear_rest_on() {
    let mut sbom = awkward();
    sbom.problems
        .push(Problem { path: "/var/lib/pacman".into(), cause: "not read: no reader".into() });
    sbom.coverage.unrecognized.push(UnrecognizedFolder { path: "/site/x".into(), files: 7 });
    sbom.os.as_mut().unwrap().repositories.push("rhel-9-for-x86_64-baseos-eus-rpms".into());
    (sbom.image.base_layers, sbom.packages[0].third_party) = (Some(1), true);
    let essentials = |mut sbom: Sbom| {
        for package in &mut sbom.packages {
            (package.licenses, package.supplier, package.checksum, package.depends_on) =
                Default::default();
        }
        sbom.image.supplier = None;
        sbom
    };
    for format in [Format::Json, Format::CyclonedxJson, Format::SpdxJson] {
        let read = import::read(render(&sbom, None, format).as_bytes(), "file").unwrap().sbom;
        assert_eq!(essentials(read), essentials(sbom.clone()), "{format:?}");
    }
}

fn scan_file(folder: &Path, contents: impl AsRef<[u8]>) -> Run {
    std::fs::write(folder.join("file"), contents).unwrap();
    run(layerprint().args(["scan", "sbom:file"]).current_dir(folder))
}

#[test]
fn a_document_is_read_however_it_was_saved_or_its_fault_is_named() {
    let folder = TempDir::new().unwrap();
    let scan = |contents: &str| scan_file(folder.path(), contents);
    let document = render(&awkward(), None, Format::SpdxJson);
    let table = scan(&document).success();
    assert_eq!(scan(&format!("\u{feff}{}", document.replace('\n', "\r\n"))).success(), table);
    assert_eq!(
        scan(&format!(r#"{{"predicateType": "x", "predicate": {document}}}"#)).success(),
        table
    );

    scan(&document[..document.len() / 2]).fails_with("EOF");
    scan("<?xml version=\"1.0\"?><bom/>").fails_with("XML and tag-value");
    scan(r#"{"name": "package.json"}"#).fails_with("not CycloneDX");
    scan_file(folder.path(), b"{\0}\0").fails_with("not UTF-8");
}

#[test]
fn packages_of_a_kind_that_cannot_be_checked_make_the_result_incomplete() {
    let inner = json!({"type": "library", "name": "plug", "purl": "pkg:pub/plug@1.0.0"});
    let outer =
        json!({"type": "library", "name": "a", "purl": "pkg:npm/a@1.0.0", "components": [inner]});
    let document = json!({"bomFormat": "CycloneDX", "components": [outer]});
    let result = scan_file(TempDir::new().unwrap().path(), document.to_string());
    assert!(result.code == Some(4) && result.stderr.contains("\"pub\""), "{result:?}");
}
