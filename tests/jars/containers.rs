//! Archives are known by their contents, whatever they are called and wherever they lie.

use crate::support::contents::{complete, jar, layer, metadata, releases, scan_layers, zip};
use crate::support::feeds::{Folder, advisory, ids};
use crate::support::{gzip, package};

#[test]
fn a_jar_is_found_under_any_name_and_in_any_container() {
    let lib = jar(&["lib"], &[]);
    let launched = [&b"#!/bin/sh\n# Needs no python.\nexec java -jar $0\n"[..], &lib].concat();
    let long = format!("{}lib.jar", "folder/".repeat(20));
    let tar = layer().file("README", "").file(&long, &lib).tar();
    let in_tar = format!("!/{long}");
    for (path, bytes, inside) in [
        ("app", lib.clone(), ""),
        ("bin/tool.sh", launched.clone(), ""),
        ("plugin.zip", zip(&[("README", b"x"), ("lib/a.jar", &lib)]), "!/lib/a.jar"),
        ("a.rar", zip(&[("b.zip", &zip(&[("c.bin", &lib)]))]), "!/b.zip!/c.bin"),
        ("tools", zip(&[("bin/tool", &launched)]), "!/bin/tool"),
        ("dist.tar", tar.clone(), &in_tar),
        ("dist", gzip(&tar), &in_tar),
        ("dist.tar.zst", zstd::encode_all(&tar[..], 0).unwrap(), &in_tar),
    ] {
        let sbom = complete([layer().file(path, bytes)]);
        assert_eq!(releases(&sbom), ["org.acme:lib 1.0"], "{path}");
        assert_eq!(sbom.packages[0].location.as_str(), format!("/{path}{inside}"));
    }
}

#[test]
fn other_archives_are_no_gap_even_if_they_are_damaged() {
    let documents = zip(&[("index.html", b"text")]);
    let tarball = gzip(&layer().file("rows.csv", "1,2\n".repeat(100_000)).tar());
    let sbom = complete([layer()
        .file("docs.zip", &documents)
        .file("testdata/cut.zip", &documents[..50])
        .file("rows.tar.gz", &tarball)
        .file("testdata/cut.tar.gz", &tarball[..tarball.len() / 2])]);
    assert_eq!(sbom.packages, []);
}

#[test]
fn a_damaged_archive_that_shows_java_is_a_gap_under_any_name() {
    let lib = jar(&["lib"], &[]);
    for bytes in [lib.clone(), zip(&[("lib.jar", &lib)])] {
        let sbom = scan_layers([layer().file("app", &bytes[..bytes.len() - 30])]);
        assert_eq!(sbom.problems[0].path, "/app");
    }
}

#[test]
fn a_jar_without_a_group_is_matched_as_a_jar_under_any_name() {
    let manifest = b"Implementation-Title: acme-core\nImplementation-Version: 1.0\n";
    let lib = zip(&[("META-INF/MANIFEST.MF", manifest), ("a/B.class", b"")]);
    let feed =
        Folder::of("Maven", &[advisory("A-1", "Maven", "org.acme:acme-core", "introduced=0")]);
    for path in ["app", "odd!/acme.bin"] {
        let assessment = feed.assess_image(&complete([layer().file(path, &lib)]));
        assert_eq!(ids(&assessment), ["A-1"]);
        assert!(assessment.findings[0].possible);
    }
}

#[test]
fn python_that_is_imported_from_an_archive_is_listed_and_a_download_is_not() {
    let wheel = |name: &str| {
        let path = format!("{name}-1.0.dist-info/METADATA");
        zip(&[(&path, metadata(name, "1.0").as_bytes())])
    };
    let sbom = complete([layer()
        .file("app/deps.zip", wheel("zipped"))
        .file("app/plugin", zip(&[("EGG-INFO/PKG-INFO", metadata("egg", "1.0").as_bytes())]))
        .file("wheels/download-1.0-py3-none-any.whl", wheel("download"))]);
    assert_eq!(releases(&sbom), ["egg 1.0", "zipped 1.0"]);
    assert!(package(&sbom, "zipped").location.as_str().starts_with("/app/deps.zip!/"));
}
