//! From an image's files to its findings and the gate's exit code.

use std::fs;

use layerprint_scanner::advisory::{Assessment, State};
use serde_json::{Value, json};

use super::clearance::{assert_gap, old_flaw};
use super::ratings::rated;
use crate::support::contents::{
    Rpm, STATUS, built, installed, jar, layer, manifest, rpm_database, with_wheel, zip,
};
use crate::support::feeds::{Folder, advisory, days_ago, ids, with};
use crate::support::{LayerBuilder, TestImage, layerprint, run};

const SITE: &str = "usr/local/lib/python3.12/site-packages";

/// The assessment, and the exit code under `--fail-on high`.
fn gate(feed: &Folder, layer: LayerBuilder) -> (Assessment, i32) {
    let (image, mut scan) = (TestImage::from_blobs([layer.tar()]), layerprint());
    scan.args(["scan", &image.reference(), "--no-cache", "-o", "json", "--fail-on", "high"]);
    let result = run(scan.arg("--advisories").arg(feed.path()));
    let mut report: Value = serde_json::from_str(&result.stdout).expect(&result.stderr);
    (serde_json::from_value(report["vulnerabilities"].take()).unwrap(), result.code.unwrap())
}

fn high(id: &str, ecosystem: &str, name: &str, fixed: &str) -> Value {
    rated("HIGH", advisory(id, ecosystem, name, &format!("introduced=0 fixed={fixed}")))
}

fn debian(release: &str) -> LayerBuilder {
    let system = format!("ID=debian\nVERSION_ID={release}\n");
    layer().file("etc/os-release", system).file(STATUS, installed("tar", "1.34-1"))
}

#[test]
fn every_kind_of_gap_stops_the_gate_and_names_its_cause() {
    let ended = with(old_flaw("Debian:10", "tar"), "modified", days_ago(900));
    let feed = Folder::of("Debian", &[old_flaw("Debian:12", "tar"), ended])
        .and("PyPI", &[old_flaw("PyPI", "demo")])
        .and("npm", &[with(old_flaw("npm", "pad"), "modified", days_ago(30))]);
    let honest = || with_wheel(debian("12"), SITE, "demo", "1.0");
    let (assessment, code) = gate(&feed, honest());
    assert_eq!((assessment.summary.state, code), (State::Current, 0));

    let (stale, partial) = (State::Stale, State::Partial);
    for (image, state, cause) in [
        (
            honest()
                .file("app/node_modules/pad/package.json", manifest("pad", "1.0.0"))
                .file("app/node_modules/pad/index.js", "1"),
            stale,
            "npm advisories",
        ),
        (debian("10"), stale, "end of life"),
        (
            honest()
                .file("etc/os-release", "ID=debian\nVERSION_ID=12\nSUPPORT_END=\"2020-01-01\"\n"),
            stale,
            "support ended",
        ),
        (
            honest().file(&format!("{SITE}/demo/__init__.py"), "changed"),
            partial,
            "uncertain version",
        ),
        (
            honest()
                .file(&format!("{SITE}/_native/speed.py"), "pass")
                .file(&format!("{SITE}/_native/a.py"), "pass"),
            partial,
            "_native",
        ),
        (
            honest()
                .file("opt/jdk/release", "JAVA_VERSION=\"21.0.1\"\n")
                .executable("opt/jdk/bin/java", "java"),
            partial,
            "openjdk",
        ),
        (
            honest().file("var/lib/pacman/local/zlib-1.3-1/desc", "%NAME%\nzlib\n"),
            partial,
            "pacman",
        ),
    ] {
        let (assessment, code) = gate(&feed, image);
        assert_gap(&assessment, state, cause);
        assert_eq!(code, 4, "{cause}");
    }
}

#[test]
fn a_jar_in_a_vendors_rpm_has_findings_and_one_in_the_distributions_has_none() {
    let feed = Folder::of("AlmaLinux", &[high("ALSA-1", "AlmaLinux:9", "searchd", "0.1-1")])
        .and("Maven", &[high("GHSA-1", "Maven", "org.acme:log", "2.0")]);
    for (vendor, expected) in [("Example Search Inc.", 3), ("AlmaLinux", 0)] {
        let file = "usr/share/searchd/log-1.0.jar";
        let base = Rpm { name: "zlib", vendor: "AlmaLinux", ..Rpm::default() };
        let database =
            rpm_database(&[base, Rpm { name: "searchd", vendor, file, ..Rpm::default() }]);
        let image = layer().file("etc/os-release", "ID=almalinux\nVERSION_ID=9.4\n");
        let (assessment, code) = gate(
            &feed,
            image.file("var/lib/rpm/rpmdb.sqlite", database).file(file, jar(&["log"], &[])),
        );
        assert_eq!((assessment.summary.state, code), (State::Current, expected), "{vendor}");
    }
}

#[test]
fn an_rpms_stream_and_an_images_content_sets_reach_the_matcher() {
    let errata = ["22", "24"].map(|stream| {
        let record = high(stream, "Red Hat:rhel_e4s:9.4::appstream", "npm", "2-1.module+el9.4.0+1");
        with(record, "summary", json!(format!("Red Hat Security Advisory: nodejs:{stream} update")))
    });
    let npm = Rpm {
        name: "npm",
        vendor: "Red Hat, Inc.",
        module: "nodejs:22:9040:rhel9",
        ..Rpm::default()
    };
    let sets = json!({"content_sets": ["rhel-9-for-x86_64-appstream-e4s-rpms__9_DOT_4"]});
    let image = layer()
        .file("etc/os-release", "ID=rhel\nVERSION_ID=9.4\n")
        .file("root/buildinfo/content_manifests/base.json", sets.to_string())
        .file("var/lib/rpm/rpmdb.sqlite", rpm_database(&[npm]));
    assert_eq!(ids(&gate(&Folder::of("Red Hat", &errata), image).0), ["22"]);
}

#[test]
fn a_jar_is_matched_by_what_it_says_of_itself_and_its_file_name_is_only_a_guess() {
    let feed = Folder::of("Maven", &[high("GHSA-1", "Maven", "org.acme:log", "2.0")]);
    let scripted = [
        b"#!/bin/sh\nexec java -jar \"$0\"\n",
        &zip(&[("BOOT-INF/lib/a.jar", &jar(&["log"], &[]))])[..],
    ]
    .concat();
    let adapter = "Implementation-Title: com.example.hooks.log-1.0\nImplementation-Version: 1.0\nImplementation-Vendor-Id: com.example.agent\n";
    for (name, contents, certain, expected) in [
        ("app.jar", scripted, Some(1), 3),
        ("log-1.0-1.0.jar", zip(&[("META-INF/MANIFEST.MF", adapter.as_bytes())]), Some(0), 0),
        ("log-1.0.jar", zip(&[("Main.class", b"code")]), None, 4),
    ] {
        let (assessment, code) = gate(&feed, layer().file(&format!("opt/{name}"), contents));
        assert_eq!((assessment.summary.high, code), (certain, expected), "{name}");
    }
}

#[test]
fn a_go_programs_stamp_gives_certain_findings_and_a_pseudo_version_only_possible_ones() {
    let feed = Folder::of("Go", &[high("GO-1", "Go", "github.com/acme/vault", "1.20.0")]);
    let programs = built("go");
    for (build, possible, expected) in
        [("stamped", None, 0), ("trimmed", Some(false), 3), ("unstamped", Some(true), 4)]
    {
        let program = fs::read(programs.join(build)).unwrap();
        let (assessment, code) = gate(&feed, layer().executable("usr/bin/vault", program));
        assert_eq!(
            (assessment.findings.first().map(|it| it.possible), code),
            (possible, expected),
            "{build}"
        );
    }
}

#[test]
fn what_a_dotnet_program_bundles_has_findings() {
    let feed = Folder::of("NuGet", &[high("GHSA-1", "NuGet", "Newtonsoft.Json", "99.0.0")]);
    let program = fs::read(built("dotnet").join("app/shop")).unwrap();
    assert_eq!(ids(&gate(&feed, layer().executable("app/shop", program)).0), ["GHSA-1"]);
}

#[test]
fn bitnamis_components_and_nixs_store_paths_have_findings() {
    let feed = Folder::of("Bitnami", &[high("BIT-1", "Bitnami", "memcached", "1.6.22")]);
    let components = json!({"memcached": {"type": "NAMI", "version": "1.6.18-2"}}).to_string();
    let store = format!("nix/store/{}-memcached-1.6.18", "a".repeat(32));
    for image in [
        layer()
            .file("opt/bitnami/.bitnami_components.json", components)
            .executable("opt/bitnami/memcached/bin/memcached", "code"),
        layer().executable(&format!("{store}/bin/memcached"), "code"),
    ] {
        let (assessment, code) = gate(&feed, image);
        assert_eq!((ids(&assessment), code), (vec!["BIT-1"], 3));
    }
}

#[test]
fn an_editors_extension_is_not_the_npm_package_of_its_name() {
    let feed = Folder::of("npm", &[high("GHSA-1", "npm", "pug", "3.0.1")]);
    let extension = json!({"name": "pug", "version": "1.0.0", "engines": {"vscode": "*"}});
    let image = layer()
        .file("opt/editor/extensions/pug/package.json", extension.to_string())
        .file("app/node_modules/pug/package.json", manifest("pug", "3.0.2"));
    assert_eq!(gate(&feed, image).1, 0);
}

#[test]
fn a_jdk_says_in_its_purl_whether_it_has_javafx() {
    for (file, has_javafx) in
        [("jre/lib/ext/jfxrt.jar", true), ("lib/libglass.so", true), ("lib/libawt.so", false)]
    {
        let jdk = LayerBuilder::default()
            .file("opt/jdk/release", "JAVA_VERSION=\"1.8.0_382\"\n")
            .file("opt/jdk/bin/java", "")
            .file(&format!("opt/jdk/{file}"), "");
        let sbom = crate::support::scan(&TestImage::new([jdk]).reference(), &[]);
        assert_eq!(crate::support::package(&sbom, "openjdk").purl.contains("javafx"), has_javafx);
    }
}
