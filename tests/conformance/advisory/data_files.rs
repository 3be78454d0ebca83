//! The scanner's data files against whole archives of OSV.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use layerprint_scanner::ecosystem::data::rows;
use serde::Deserialize;

use super::data;

macro_rules! data_file {
    ($path:literal) => {
        rows(include_str!(concat!("../../../crates/scanner/src/ecosystem/", $path)))
    };
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    affected: Vec<Affected>,
    database_specific: Specific,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Specific {
    cpes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affected {
    package: BTreeMap<String, String>,
    ranges: Vec<Range>,
    versions: Vec<String>,
}

#[derive(Deserialize)]
struct Range {
    repo: Option<String>,
}

fn for_each_record(archive: &str, mut visit: impl FnMut(Record)) {
    for_each_text(archive, |text| visit(serde_json::from_str(text).unwrap()));
}

fn for_each_text(archive: &str, mut visit: impl FnMut(&str)) {
    let file = File::open(data(&format!("whole-feed/{archive}.tar.zst"))).unwrap();
    let mut decoder = zstd::Decoder::new(file).unwrap();
    decoder.window_log_max(31).unwrap();
    for entry in tar::Archive::new(decoder).entries().unwrap() {
        let text = std::io::read_to_string(entry.unwrap()).unwrap();
        if !text.is_empty() {
            visit(&text);
        }
    }
}

fn projects() -> Vec<[&'static str; 6]> {
    data_file!("native/advisories/projects.tsv")
}

#[test]
fn repositories_and_tags_are_those_of_the_git_archive() {
    let mut tags = BTreeMap::<String, BTreeSet<String>>::new();
    for_each_record("GIT", |record| {
        for Affected { ranges, versions, .. } in record.affected {
            for url in ranges.into_iter().filter_map(|range| range.repo) {
                let address = url.split("://").last().unwrap().trim_start_matches("github.com/");
                let address = address.trim_end_matches('/').trim_end_matches(".git");
                tags.entry(address.to_lowercase()).or_default().extend(versions.iter().cloned());
            }
        }
    });
    let mut unlisted = Vec::new();
    for [names, _, _, repositories, mirrors, forms] in projects() {
        assert!(mirrors.split_whitespace().all(|it| !tags.contains_key(it)), "{names}");
        let own: Vec<_> = repositories.split_whitespace().collect();
        let own_tags: Vec<_> = own.iter().flat_map(|&repository| &tags[repository]).collect();
        let has_form = |tag: &&String| {
            forms.split(' ').any(|form| tag.to_lowercase().starts_with(form.trim_end_matches('#')))
        };
        assert!(own_tags.is_empty() || own_tags.iter().any(has_form), "{names}");
        let is_namesake =
            |it: &&str| names.split(' ').any(|name| it.ends_with(&format!("/{name}")));
        let namesakes = tags.keys().map(String::as_str).filter(is_namesake);
        unlisted.extend(namesakes.filter(|it| !own.contains(it)));
    }
    // These are forks with versions of their own, a PHP library, and an address whose one record
    // xz's authors dispute.
    let others = [
        "openela-main/openssh",
        "git-for-windows/git",
        "php-mod/curl",
        "golang-fips/openssl",
        "git.tukaani.org/xz",
    ];
    assert_eq!(unlisted, others);
}

#[test]
fn bitnamis_names_are_in_its_archive_with_the_same_cpes() {
    let mut cpes = BTreeMap::<String, Vec<String>>::new();
    for_each_record("Bitnami", |record| {
        for affected in record.affected {
            let known = cpes.entry(affected.package["name"].clone()).or_default();
            known.extend(record.database_specific.cpes.iter().cloned());
        }
    });
    let followed = projects().into_iter().filter(|[_, _, bitnami, ..]| !bitnami.is_empty());
    let differing = followed.filter(|[_, cpe, bitnami, ..]| {
        !cpes[*bitnami].iter().any(|known| known.contains(&format!(":{cpe}:")))
    });
    let differing: Vec<_> = differing.map(|[_, cpe, ..]| cpe).collect();
    // Bitnami files these under other vendors or products than NVD's dictionary has.
    assert_eq!(differing, ["lfprojects:valkey", "oracle:openjdk", "git-scm:git"]);
}

#[test]
fn packaged_names_lead_to_known_projects() {
    let known: Vec<_> = projects().iter().filter_map(|row| row[0].split(' ').next()).collect();
    for [package, project] in data_file!("native/upstream.tsv") {
        assert!(known.contains(&project), "{package}");
    }
}

#[test]
fn maven_groups_are_those_of_the_maven_archive() {
    let mut groups = BTreeMap::<String, BTreeSet<String>>::new();
    for_each_record("Maven", |record| {
        for affected in record.affected {
            if let Some((group, artifact)) = affected.package["name"].split_once(':') {
                groups.entry(artifact.to_owned()).or_default().insert(group.to_owned());
            }
        }
    });
    let mut unconfirmed = Vec::new();
    for [group, artifacts, _] in data_file!("java/groups.tsv") {
        for named in artifacts.split(' ').filter_map(|name| groups.get(name)) {
            assert!(named.contains(group), "{group} is none of {named:?}");
        }
        let is_covered = |artifact: &str| {
            artifacts.split(' ').any(|name| artifact.starts_with(name.trim_end_matches('*')))
        };
        if !groups.iter().any(|(artifact, known)| is_covered(artifact) && known.contains(group)) {
            unconfirmed.push(group);
        }
    }
    let without_advisories = "org.jetbrains.kotlinx io.micrometer io.projectreactor io.opentelemetry \
        org.ow2.asm org.rocksdb org.lz4";
    assert_eq!(unconfirmed.join(" "), without_advisories);
}

#[test]
fn bitnamis_unstated_fixes_are_stated_by_another_archive() {
    for [record, fix, archive] in data_file!("native/advisories/bitnami_fixes.tsv") {
        let cve = format!("CVE-20{}", record.rsplit_once("-20").unwrap().1);
        let mut is_stated = false;
        for_each_text(archive, |text| {
            is_stated |= text.contains(&cve) && text.contains(&format!("\"{fix}"))
        });
        assert!(is_stated, "{record}");
    }
}
