//! Java archives.

use layerprint::declared::limits::ARCHIVE_DEPTH;

use crate::fixtures::{complete, layer, parent, purls, releases, scan_layers, zip};
use crate::support::package;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// A jar with a POM for each of `artifacts`, all in the group `org.acme` at version 1.0.
fn jar(artifacts: &[&str], others: &[(&str, &[u8])]) -> Vec<u8> {
    let pom = "<project><name>x</name><licenses><license><name>Apache License, Version 2.0</name></license></licenses></project>";
    let files = artifacts.iter().flat_map(|id| {
        let properties =
            format!("#Generated\r\nartifactId={id}\r\ngroupId=org.acme\r\nversion=1.0\r\n");
        [("properties", properties), ("xml", pom.to_owned())].map(|(extension, text)| {
            (format!("META-INF/maven/org.acme/{id}/pom.{extension}"), text)
        })
    });
    let files: Vec<_> = files.collect();
    let entries = files.iter().map(|(path, text)| (path.as_str(), text.as_bytes()));
    zip(&entries.chain(others.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn nested_and_shaded_artifacts_name_the_archive_that_contains_them() {
    let war = jar(&["web"], &[("WEB-INF/lib/lib-1.0.jar", &jar(&["shaded", "lib"], &[]))]);
    let sbom = complete([layer().file("srv/app.ear", jar(&["suite"], &[("web.war", &war)]))]);
    let names = ["suite", "web", "lib", "shaded"].map(|id| format!("org.acme:{id}"));
    for pair in names.windows(2) {
        assert_eq!(parent(&sbom, package(&sbom, &pair[1])), Some(pair[0].as_str()));
    }
    let lib = package(&sbom, "org.acme:lib");
    assert_eq!(lib.purl, "pkg:maven/org.acme/lib@1.0");
    assert_eq!(lib.location, "/srv/app.ear!/web.war!/WEB-INF/lib/lib-1.0.jar");
    assert_eq!(lib.licenses, ["Apache-2.0"]);
}

#[test]
fn a_pom_tells_where_a_name_with_a_number_ends() {
    let sbom = complete([layer().file("shims-0.23-1.0.jar", jar(&["shims-0.23"], &[]))]);
    assert_eq!(releases(&sbom), ["org.acme:shims-0.23 1.0"]);
}

#[test]
fn a_large_jar_behind_a_launch_script_is_read() {
    let mut noise = vec![0; 3 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let file =
        [b"#!/bin/sh\nexec java -jar $0\n".to_vec(), jar(&["app"], &[("noise", &noise)])].concat();
    assert_eq!(releases(&complete([layer().executable("app.jar", file)])), ["org.acme:app 1.0"]);
}

#[test]
fn a_jar_without_a_pom_gets_a_group_only_where_one_is_known() {
    let with_manifest = |text: &str| zip(&[(MANIFEST, text.as_bytes())]);
    let sbom = complete([layer()
        .file("lib/spring-core-6.1.2.jar", with_manifest(""))
        .file("lib/a-bundle.jar", with_manifest("Bundle-SymbolicName: org.ac\r\n me.a-bundle;singleton:=true\r\nBundle-Version: 2.0\r\n"))
        .file("lib/mystery-3.1.jar", with_manifest(""))]);
    let expected = [
        "pkg:generic/mystery@3.1",
        "pkg:maven/org.acme/a-bundle@2.0",
        "pkg:maven/org.springframework/spring-core@6.1.2",
    ];
    assert_eq!(purls(&sbom), expected);
}

#[test]
fn a_damaged_inner_archive_is_named_and_loses_no_other() {
    let war = jar(&["web"], &[("lib/a.jar", b"not an archive"), ("lib/b.jar", &jar(&["b"], &[]))]);
    let sbom = scan_layers([layer().file("web.war", war)]);
    assert_eq!(releases(&sbom), ["org.acme:b 1.0", "org.acme:web 1.0"]);
    assert!(
        sbom.problems[0].cause.starts_with("in lib/a.jar: invalid archive"),
        "{:?}",
        sbom.problems
    );
}

#[test]
fn nesting_is_read_to_its_limit_and_reported_beyond() {
    let nested =
        |depth| (0..depth).fold(jar(&["core"], &[]), |inner, _| zip(&[("inner.jar", &inner)]));
    package(&complete([layer().file("a.jar", nested(ARCHIVE_DEPTH))]), "org.acme:core");
    let sbom = scan_layers([layer().file("a.jar", nested(ARCHIVE_DEPTH + 1))]);
    assert!(sbom.problems[0].cause.contains("limit of 5 nested archives"), "{:?}", sbom.problems);
}

#[test]
fn an_archive_that_is_a_compression_bomb_is_refused() {
    let sbom =
        scan_layers([layer().file("a.jar", jar(&["a"], &[("zeros.jar", &vec![0; 8 << 20])]))]);
    assert!(sbom.problems[0].cause.contains("compression bomb"), "{:?}", sbom.problems);
    assert_eq!(releases(&sbom), ["org.acme:a 1.0"]);
}
