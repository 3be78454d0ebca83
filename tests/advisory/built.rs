//! Built feeds: building, fetching, verifying and sharing them.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use layerprint_scanner::advisory::built::MANIFEST_FILE;
use layerprint_scanner::advisory::{Assessment, Source};
use layerprint_scanner::inventory::Sbom;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::feed_server::Server;
use crate::support::feeds::{
    Folder, advisory, archive, described, feed_from, ids, inventory, message, on_cve, os, package,
    with,
};
use crate::support::publishers::{Vex, erratum, update};
use crate::support::registry::{PASSWORD, Registry, docker_config};
use crate::support::{Run, layerprint, run};

/// A feed that was built from invented advisories. It is frozen: every later release must open it.
const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/advisory/feed-v1");

fn flaw(cve: &str, ecosystem: &str, fix: &str) -> Value {
    let id = format!("{}-{cve}", ecosystem.replace(':', ""));
    on_cve(cve, advisory(&id, ecosystem, "a", &format!("introduced=0 fixed={fix}")))
}

fn sources() -> Folder {
    let rated = with(
        flaw("CVE-2099-1", "Bitnami", "2.0.0"),
        "database_specific",
        json!({"severity": "HIGH"}),
    );
    let unfixed = Vex::of("CVE-2099-4", "Low").with("known_affected", "enterprise_linux:9", "a");
    let folder = Folder::of(
        "Debian",
        &[flaw("CVE-2099-1", "Debian:12", "2"), flaw("CVE-2099-2", "Debian:13", "3")],
    )
    .and("PyPI", &[flaw("CVE-2099-3", "PyPI", "2")])
    .and("Bitnami", &[rated])
    .and("Wolfi", &[flaw("CVE-2099-7", "Wolfi", "2-r0")])
    .with_vex(&[unfixed.remark("no_fix_planned", "Will not fix")])
    .with_updates("Fedora/90", &[update("FEDORA-2099-a", "security", "", "a 2 1")])
    .with_oval(&[erratum("ELSA-2099-1", "CVE-2099-6", &["x86_64 a 0:2-1"])]);
    folder.write(
        "known_exploited_vulnerabilities.json",
        json!({"vulnerabilities": [{"cveID": "CVE-2099-3"}]}).to_string(),
    );
    folder.write("epss.csv", "cve,epss,percentile\nCVE-2099-3,0.5,0.9\n");
    folder
}

fn image(system: &str, release: &str, kind: &str) -> Sbom {
    let packages = [package(&format!("pkg:{kind}/{system}/a@1-1")), package("pkg:pypi/a@1")];
    inventory(Some(&os(system, release)), &packages)
}

fn debian() -> Sbom {
    image("debian", "12", "deb")
}

fn build(sources: &Folder, flags: &[&str]) -> (Run, PathBuf) {
    let out = sources.path().join("built");
    let mut command = layerprint();
    command.args(["feed", "build", "--no-cache", "--from"]).arg(sources.path());
    (run(command.arg("--out").arg(&out).args(flags)), out)
}

fn built(sources: &Folder) -> PathBuf {
    let (result, out) = build(sources, &[]);
    result.success();
    out
}

fn assess(source: Source, cache: &Path, sbom: &Sbom) -> Assessment {
    let feed = feed_from(source, cache);
    feed.fetch_for(sbom);
    feed.assess(sbom)
}

fn assess_afresh(folder: &Path, sbom: &Sbom) -> Assessment {
    assess(Source::Folder(folder.into()), TempDir::new().unwrap().path(), sbom)
}

fn part(folder: &Path, start: &str) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let named = files.filter(|it| it.file_name().to_string_lossy().starts_with(start));
    named.exactly_one().ok().unwrap().path()
}

/// Scans [`debian`] with the command line, and fails on what is exploited.
fn scan(feed: &str, home: &Path, flags: &[&str]) -> Run {
    let file = home.join("image.json");
    fs::write(&file, json!(debian()).to_string()).unwrap();
    let mut command = layerprint();
    command.env("DOCKER_CONFIG", home).args(["scan", &format!("sbom:{}", file.display())]);
    run(command.args(["--no-cache", "--fail-on=exploited", "--advisories", feed]).args(flags))
}

#[test]
fn a_built_feed_gives_the_findings_and_the_state_of_its_sources() {
    let sources = sources();
    let out = built(&sources);
    let releases = [
        ("debian", "12", "deb"),
        ("debian", "10", "deb"),
        ("rhel", "9.4", "rpm"),
        ("fedora", "90", "rpm"),
        ("ol", "9", "rpm"),
    ];
    for (system, release, kind) in releases {
        let sbom = image(system, release, kind);
        let (expected, found) = (sources.assess_image(&sbom), assess_afresh(&out, &sbom));
        assert!(expected.findings.len() >= 2, "{system} {release}");
        assert_eq!(found, expected);
    }
}

#[test]
fn only_the_parts_that_are_needed_and_have_changed_are_fetched() {
    let sources = sources();
    let server = Server::of(&built(&sources));
    let mut seen = 0;
    let mut fetched_by_a_scan = || {
        assess(Source::Server(server.url.clone()), &sources.cache(), &debian());
        let new = server.requests().split_off(seen);
        seen += new.len();
        new.iter()
            .map(|it| it.uri().path()[1..].split('.').next().unwrap().to_owned())
            .sorted()
            .join(" ")
    };
    assert_eq!(fetched_by_a_scan(), "debian-12 end-of-life layerprint-feed pypi");
    assert_eq!(fetched_by_a_scan(), "layerprint-feed");
    sources.put("PyPI", &archive(&[flaw("CVE-2099-9", "PyPI", "2")]));
    let out = built(&sources);
    assert_eq!(fetched_by_a_scan(), "layerprint-feed pypi");
    assert_eq!(ids(&assess_afresh(&out, &debian())), ["CVE-2099-1", "CVE-2099-9"]);
    assert!(part(&out, "pypi.").exists());
}

#[test]
fn a_damaged_truncated_or_half_replaced_feed_is_refused_and_the_last_good_one_stays() {
    type Damage = fn(&Path);
    let damages: [(&str, Damage); 6] = [
        ("does not match its checksum", |out| {
            let file = part(out, "pypi.");
            fs::write(&file, fs::read(&file).unwrap().iter().map(|byte| !byte).collect_vec())
                .unwrap();
        }),
        ("is truncated", |out| fs::write(part(out, "pypi."), "x").unwrap()),
        ("is missing", |out| fs::remove_file(part(out, "pypi.")).unwrap()),
        ("is malformed", |out| {
            fs::write(out.join(MANIFEST_FILE), r#"{"format": 1, "parts": ["#).unwrap();
        }),
        ("has format 2", |out| fs::write(out.join(MANIFEST_FILE), r#"{"format": 2}"#).unwrap()),
        ("is gone", |out| fs::remove_file(out.join(MANIFEST_FILE)).unwrap()),
    ];
    for (cause, damage) in damages {
        let sources = sources();
        let out = built(&sources);
        let with_cache = || assess(Source::Folder(out.clone()), &sources.cache(), &debian());
        let good = with_cache();
        sources.put("PyPI", &archive(&[flaw("CVE-2099-9", "PyPI", "2")]));
        damage(&built(&sources));
        let kept = with_cache();
        assert_eq!(kept.findings, good.findings, "{cause}");
        assert!(
            message(&kept).contains("stay in use") && message(&kept).contains(cause),
            "{kept:?}"
        );
        assert!(assess_afresh(&out, &debian()).summary.feed_incomplete, "{cause}");
    }
}

#[test]
fn a_build_that_cannot_read_a_source_leaves_the_earlier_feed() {
    let sources = sources();
    let manifest = || fs::read(sources.path().join("built").join(MANIFEST_FILE)).unwrap();
    built(&sources);
    let earlier = manifest();
    sources.put("PyPI", b"PK\x03\x04");
    build(&sources, &[]).0.fails_with("could not read PyPI");
    assert_eq!(manifest(), earlier);
    build(&Folder::empty(), &[]).0.fails_with("holds no advisories");
}

#[test]
fn sources_are_credited_and_restricted_ones_are_left_out_unless_asked_for() {
    let (sources, wolfi) = (sources(), image("wolfi", "20230201", "apk"));
    let (result, out) = build(&sources, &[]);
    assert!(result.stderr.contains("Wolfi") && result.stdout.contains("CC-BY-4.0"), "{result:?}");
    let manifest: Value = fs::read_to_string(out.join(MANIFEST_FILE)).unwrap().parse().unwrap();
    let credit = json!({"name": "Red Hat VEX", "license": "CC-BY-4.0", "credit": "Red Hat Product Security"});
    assert!(manifest["sources"].as_array().unwrap().contains(&credit));
    let without = assess_afresh(&out, &wolfi);
    assert!(
        without.summary.feed_incomplete && message(&without).contains("CC-BY-NC-ND"),
        "{without:?}"
    );
    build(&sources, &["--include-restricted"]).0.success();
    assert!(ids(&assess_afresh(&out, &wolfi)).contains(&"CVE-2099-7"));
}

#[test]
fn a_feed_in_a_private_registry_brings_its_kev_and_epss() {
    let (sources, registry) = (sources(), Registry::private());
    let (home, reference) = (sources.path(), format!("{}/feed:1", registry.host));
    let plain = format!("--plain-http={}", registry.host);
    fs::write(home.join("config.json"), docker_config(&registry.host, PASSWORD)).unwrap();
    let mut push = layerprint();
    push.env("DOCKER_CONFIG", home).args(["feed", "push", &plain]).arg(built(&sources));
    assert!(run(push.arg(&reference)).success().starts_with("sha256:"));

    for name in [reference.clone(), format!("oci://{reference}")] {
        let result = scan(&name, home, &[&plain]);
        assert_eq!(result.code, Some(3), "{result:?}");
        assert!(
            result.stdout.contains("50.0%") && result.stdout.contains("CVE-2099-1"),
            "{result:?}"
        );
    }
    fs::remove_file(home.join("config.json")).unwrap();
    let refused = scan(&reference, home, &[&plain]);
    assert!(
        refused.code == Some(4) && refused.stderr.contains("could not pull the feed"),
        "{refused:?}"
    );
}

#[test]
fn the_stored_feed_of_format_1_opens_whole() {
    for (system, release, kind, own) in [
        ("debian", "12", "deb", "CVE-2099-1 High 2"),
        ("debian", "10", "deb", "CVE-2099-1? High NotFixed"),
        ("rhel", "9.4", "rpm", "CVE-2099-4 Low WontFix"),
        ("fedora", "90", "rpm", "FEDORA-2099-a High 2-1"),
        ("ol", "9", "rpm", "CVE-2099-6 Medium 2-1, CVE-2099-4? Low NotFixed"),
    ] {
        let mut found = described(&assess_afresh(STORED.as_ref(), &image(system, release, kind)));
        found.retain(|it| it != "CVE-2099-3 Unrated 2");
        assert_eq!(found.join(", "), own);
    }
    let result = scan(STORED, TempDir::new().unwrap().path(), &[]);
    assert!(result.code == Some(3) && result.stdout.contains("50.0%"), "{result:?}");
}
