//! The releases at which advisories begin and end, where mistakes would show, against osv-scanner.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use layerprint_scanner::advisory::{Finding, Source};
use layerprint_scanner::inventory::{Coverage, Ecosystem};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use super::peer::{Pair, assert_same, items, ours, text, theirs};
use super::{data, records};
use crate::support::feeds::feed_from;

struct Case {
    /// The ecosystem's name in OSV's records.
    name: &'static str,
    /// The ecosystem's name that osv-scanner is given.
    peer_name: &'static str,
    ecosystem: Ecosystem,
    id_prefixes: &'static [&'static str],
    /// One in this many releases is compared, since osv-scanner is slow.
    stride: usize,
}

impl Case {
    fn compare(&self) {
        let (records, folder) = (self.records(), TempDir::new().unwrap());
        let releases: Vec<_> = edges(&records).into_iter().step_by(self.stride).collect();
        println!("{}: {} releases", self.name, releases.len());

        let entry = |&(name, version): &(&str, &str)| json!({"package": {"ecosystem": self.peer_name, "name": name, "version": version}});
        let list =
            json!({"results": [{"packages": releases.iter().map(entry).collect::<Vec<_>>()}]});
        let path = folder.path().join("list.json");
        fs::write(&path, list.to_string()).unwrap();
        write_archive(&folder.path().join(self.peer_name), &records);
        let flag = format!("--lockfile=osv-scanner:{}", path.display());
        let mut theirs = theirs(folder.path(), &["source", &flag]);
        if self.ecosystem == Ecosystem::Rpm {
            theirs.retain(|pair| !is_of_a_module_stream(pair, &records));
        }
        assert_same(&ours(&self.findings(&releases, folder.path()), self.id_prefixes), &theirs);
    }

    /// Returns the records for osv-scanner, without their ranges of commits. It stops reading a
    /// package's ranges at the first such range, and would miss releases in the later ones.
    fn records(&self) -> Vec<Value> {
        let record = |mut record: Value| {
            let affected =
                items(&record, "affected").filter(|it| it["package"]["ecosystem"] == self.name);
            let affected = affected.map(|it| {
                let ranges: Vec<_> = items(it, "ranges").filter(|it| it["type"] != "GIT").collect();
                let package = json!({"ecosystem": self.peer_name, "name": it["package"]["name"]});
                json!({"package": package, "ranges": ranges, "versions": it["versions"]})
            });
            record["affected"] = affected.collect();
            record
        };
        records(&format!("osv/{}", self.name.split(':').next().unwrap()))
            .into_iter()
            .map(record)
            .collect()
    }

    /// Returns our findings, from the unedited records.
    fn findings(&self, releases: &[(&str, &str)], cache: &Path) -> Vec<Finding> {
        let package = |&(name, version): &(&str, &str)| {
            json!({"id": "", "name": name, "version": version, "purl": "",
                "ecosystem": self.ecosystem, "evidence": "Declared", "location": "/", "layer": 0})
        };
        let feed = feed_from(Source::Folder(data("osv")), cache);
        let findings = |releases: &[(&str, &str)]| {
            let sbom = json!({"image": {"name": "", "layers": []}, "problems": [],
                "os": {"id": "almalinux", "version": "9.4"}, "coverage": Coverage::default(),
                "packages": releases.iter().map(package).collect::<Vec<_>>()});
            let sbom = serde_json::from_value(sbom).unwrap();
            feed.fetch_for(&sbom);
            feed.assess(&sbom).findings
        };
        // Releases go ten at a time, since all the kernels at once would exceed the limit on
        // findings.
        releases.chunks(10).flat_map(findings).collect()
    }
}

fn edges(records: &[Value]) -> BTreeSet<(&str, &str)> {
    let affected = records.iter().flat_map(|record| items(record, "affected"));
    let releases = affected.flat_map(|affected| {
        let events = items(affected, "ranges").flat_map(|range| items(range, "events"));
        let versions = events.flat_map(|event| event.as_object().unwrap().values());
        versions.map(|version| (text(&affected["package"], "name"), version.as_str().unwrap()))
    });
    let holds_no_kernel = |name: &str| {
        name.starts_with("kernel")
            && ["-headers", "-devel", "-tools"].iter().any(|it| name.contains(it))
    };
    // The kernel's headers and tools are left unmatched on purpose, and osv-scanner knows no module
    // streams.
    let releases = releases.filter(|(_, version)| !version.contains(".module"));
    releases.filter(|&(name, version)| version != "0" && !holds_no_kernel(name)).collect()
}

/// osv-scanner offers a module stream's update to a package from outside it.
fn is_of_a_module_stream((_, _, id): &Pair, records: &[Value]) -> bool {
    let record = records.iter().find(|record| record["id"] == *id).unwrap();
    edges(std::slice::from_ref(record)).is_empty()
}

fn write_archive(folder: &Path, records: &[Value]) {
    fs::create_dir(folder).unwrap();
    let mut zip = zip::ZipWriter::new(File::create(folder.join("all.zip")).unwrap());
    for record in records {
        let name = format!("{}.json", text(record, "id"));
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(record.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn python_releases_have_the_same_advisories() {
    let (name, ecosystem) = ("PyPI", Ecosystem::Pypi);
    Case { name, peer_name: name, ecosystem, id_prefixes: &["PYSEC-"], stride: 5 }.compare();
}

#[test]
fn go_releases_have_the_same_advisories() {
    let (name, ecosystem) = ("Go", Ecosystem::Golang);
    Case { name, peer_name: name, ecosystem, id_prefixes: &["GO-"], stride: 10 }.compare();
}

#[test]
fn rust_releases_have_the_same_advisories() {
    let (name, ecosystem) = ("crates.io", Ecosystem::Cargo);
    Case { name, peer_name: name, ecosystem, id_prefixes: &["RUSTSEC-"], stride: 1 }.compare();
}

/// Offline, osv-scanner crashes on AlmaLinux. It has rpm's version order under Red Hat's name.
#[test]
fn almalinux_releases_have_the_same_advisories() {
    let (name, peer_name, id_prefixes) = ("AlmaLinux:9", "Red Hat", &["ALSA-", "ALBA-", "ALEA-"]);
    Case { name, peer_name, ecosystem: Ecosystem::Rpm, id_prefixes, stride: 50 }.compare();
}
