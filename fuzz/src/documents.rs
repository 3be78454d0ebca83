//! Targets for what comes from registries, feeds and users.

use std::cmp::Ordering;
use std::fs;

use layerprint_scanner::advisory::triage::{
    Exploitation, Triage, parse_ignore_list, parse_openvex,
};
use layerprint_scanner::advisory::{Assessment, DEFAULT_MAX_AGE, Feed, FeedSettings, Source};
use layerprint_scanner::ecosystem::ADVISORY_RULES;
use layerprint_scanner::http::Http;
use layerprint_scanner::image::{Challenge, is_local, parse_reference};
use layerprint_scanner::inventory::{Coverage, Ecosystem, Sbom};
use serde_json::{Value, from_value, json};

/// A registry's challenge says where credentials are sent, so it must give an HTTP or HTTPS URL.
pub fn challenge(data: &[u8]) {
    if let Some(Challenge::Bearer(url)) = Challenge::choose(String::from_utf8_lossy(data).lines()) {
        assert!(matches!(url.scheme(), "http" | "https") && url.has_host());
    }
}

/// No part of a tenant's reference may lead a request to another path.
pub fn reference(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let (false, Ok(reference)) = (is_local(&text), parse_reference(&text)) {
        assert!(!reference.registry().contains(['/', '@', '?', '#', '\\']));
        let parts =
            reference.repository().split('/').chain(reference.tag()).chain(reference.digest());
        for part in parts {
            assert!(
                !part.is_empty() && !part.starts_with('.') && !part.contains(['/', '?', '#', '%'])
            );
        }
    }
}

pub fn versions(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let Some((left, right)) = text.split_once('\n') else { return };
    for ecosystem in Ecosystem::ALL {
        let mirrored = ecosystem.compare_versions(right, left).map(Ordering::reverse);
        assert_eq!(ecosystem.compare_versions(left, right), mirrored);
    }
}

pub fn sbom(data: &[u8]) {
    layerprint_scanner::import::read(data, "image").ok();
}

pub fn osv_archive(data: &[u8]) {
    assess(&[("npm/all.zip", data)], &one_package());
}

pub fn red_hat_vex(data: &[u8]) {
    let latest = ("Red Hat VEX/archive_latest.txt", &b"vex.tar"[..]);
    assess(&[latest, ("Red Hat VEX/vex.tar", data)], &one_rpm("rhel", "9"));
}

pub fn updateinfo(data: &[u8]) {
    let listing = br#"<repomd><data type="updateinfo"><location href="u.xml"/></data></repomd>"#;
    let files = [("Fedora/43/repodata/repomd.xml", &listing[..]), ("Fedora/43/u.xml", data)];
    assess(&files, &one_rpm("fedora", "43"));
}

pub fn photon(data: &[u8]) {
    assess(&[("Photon OS/cve_data_photon5.0.json", data)], &one_rpm("photon", "5.0"));
}

pub fn feed_manifest(data: &[u8]) {
    assess(&[("layerprint-feed.json", data)], &one_rpm("rhel", "9"));
}

fn assess(files: &[(&str, &[u8])], sbom: &Sbom) {
    let folder = tempfile::tempdir().expect("TMPDIR is writable");
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("it lies in the folder"))
            .and_then(|()| fs::write(&path, contents))
            .expect("there is room");
    }
    let feed = Feed::open(FeedSettings {
        source: Source::Folder(folder.path().into()),
        cache: folder.path().join("cache"),
        max_age: DEFAULT_MAX_AGE,
        rules: &ADVISORY_RULES,
        http: Http::default(),
    });
    feed.fetch_for(sbom);
    feed.assess(sbom);
}

/// Whatever the statements say, a finding is counted once.
pub fn vex(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let Ok(statements) = parse_openvex(&text, "").or_else(|_| parse_ignore_list(&text, "")) else {
        return;
    };
    let assessment = json!({"summary": {"state": "Current", "low": 1}, "findings": [
        {"id": "CVE-2030-1", "packageId": "a", "package": "a", "version": "1.0.0", "severity": "Low"}]});
    let mut assessment: Assessment = from_value(assessment).expect("it has these fields");
    let (exploitation, now) = (&Exploitation::default(), jiff::Timestamp::UNIX_EPOCH);
    Triage { exploitation, statements: &statements, now }.apply(
        &one_package(),
        &[],
        &mut assessment,
    );
    assert_eq!(assessment.summary.low.unwrap_or(0) + assessment.summary.excepted.unwrap_or(0), 1);
}

fn one_package() -> Sbom {
    inventory("npm", &Value::Null)
}

fn one_rpm(system: &str, release: &str) -> Sbom {
    inventory("rpm", &json!({"id": system, "version": release}))
}

fn inventory(ecosystem: &str, os: &Value) -> Sbom {
    let purl = format!("pkg:{ecosystem}/a@1.0.0");
    let package = json!({"id": "a", "name": "a", "version": "1.0.0", "purl": purl,
        "ecosystem": ecosystem, "evidence": "Declared", "location": "/a", "layer": 0});
    let sbom = json!({"image": {"name": "a.test/app:1", "layers": []}, "packages": [package],
        "os": os, "problems": [], "coverage": Coverage::default()});
    from_value(sbom).expect("it has these fields")
}
