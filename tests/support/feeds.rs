//! Feeds of invented advisories, and packages to match against them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use layerprint_scanner::advisory::{Assessment, DEFAULT_MAX_AGE, Feed, FeedSettings, Source};
use layerprint_scanner::ecosystem::ADVISORY_RULES;
use layerprint_scanner::http::Http;
use layerprint_scanner::inventory::{Coverage, Os, Package, Release, Sbom, SourcePackage};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

/// A current advisory. `events` reads like `introduced=0 fixed=1.2`.
pub fn advisory(id: &str, ecosystem: &str, name: &str, events: &str) -> Value {
    let events = events.split(' ').map(|event| event.split_once('=').unwrap());
    let events: Vec<_> = events.map(|(kind, version)| json!({kind: version})).collect();
    json!({"id": id, "modified": jiff::Timestamp::now(), "affected": [{
        "package": {"ecosystem": ecosystem, "name": name},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }]})
}

pub fn with(mut record: Value, field: &str, value: Value) -> Value {
    record[field] = value;
    record
}

/// Makes `record` an advisory on `cve`.
pub fn on_cve(cve: &str, record: Value) -> Value {
    with(record, "aliases", json!([cve]))
}

pub fn days_ago(days: i64) -> Value {
    json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days))
}

/// A zip archive as OSV's exporter writes it, with each member's size after its data.
pub fn archive(records: &[Value]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    for (position, record) in records.iter().enumerate() {
        zip.start_file(format!("{position}.json"), SimpleFileOptions::default()).unwrap();
        zip.write_all(record.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn package(purl: &str) -> Package {
    let Release { ecosystem, name, version, .. } = purl.parse().unwrap();
    serde_json::from_value(json!({"id": purl, "name": name, "version": version, "purl": purl,
        "ecosystem": ecosystem, "evidence": "Declared", "location": "/", "layer": 0}))
    .unwrap()
}

pub fn built_from(purl: &str, source: &str, version: Option<&str>) -> Package {
    let source = SourcePackage { name: source.into(), version: version.map(Into::into) };
    Package { source: Some(source), ..package(purl) }
}

pub fn inside(parent: &Package, purl: &str) -> Package {
    Package { parent: Some(parent.id.clone()), ..package(purl) }
}

pub fn os(id: &str, version: &str) -> Os {
    Os { id: id.into(), version: Some(version.into()), ..Os::default() }
}

pub fn inventory(os: Option<&Os>, packages: &[Package]) -> Sbom {
    let sbom = json!({"image": {"name": "app:1", "layers": []}, "os": os, "packages": packages,
        "problems": [], "coverage": Coverage::default()});
    serde_json::from_value(sbom).unwrap()
}

pub fn ids(assessment: &Assessment) -> Vec<&str> {
    assessment.findings.iter().map(|finding| finding.id.as_str()).collect()
}

/// Describes each finding as `ID SEVERITY FIX`, with a `?` after the id of a possible one.
pub fn described(assessment: &Assessment) -> Vec<String> {
    let findings = assessment.findings.iter().map(|it| {
        let fix = it.fixed_version.clone().unwrap_or_else(|| it.fix_state().to_string());
        format!("{}{} {} {fix}", it.id, if it.possible { "?" } else { "" }, it.severity)
    });
    findings.collect()
}

pub fn message(assessment: &Assessment) -> &str {
    assessment.summary.message.as_deref().unwrap_or_default()
}

pub fn feed_from(source: Source, cache: &Path) -> Feed {
    let (cache, http) = (cache.to_owned(), Http::default());
    Feed::open(FeedSettings {
        source,
        cache,
        max_age: DEFAULT_MAX_AGE,
        rules: &ADVISORY_RULES,
        http,
    })
}

/// A feed in a temporary folder, with a cache of its own.
pub struct Folder(TempDir);

impl Folder {
    /// The feed postpones every end of life from 2025 on, so that no test fails as a date passes.
    pub fn empty() -> Self {
        let products = (ADVISORY_RULES.support_dates)().0.iter().map(|(name, cycles)| {
            let recent = cycles.iter().filter(|it| it.eol_from.max(it.eoes_from).is_some_and(|end| end.year() >= 2025));
            json!({"name": name, "releases": recent.map(|it| json!({"name": it.name})).collect::<Vec<_>>()})
        });
        let folder = Self(TempDir::new().unwrap());
        folder.write(
            "End of life/products.json",
            json!({"result": products.collect::<Vec<_>>()}).to_string(),
        );
        folder
    }

    pub fn of(database: &str, records: &[Value]) -> Self {
        Self::empty().and(database, records)
    }

    #[must_use]
    pub fn and(self, database: &str, records: &[Value]) -> Self {
        self.put(database, &archive(records));
        self
    }

    pub fn put(&self, database: &str, archive: &[u8]) {
        self.write(&format!("{database}/all.zip"), archive);
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn cache(&self) -> PathBuf {
        self.path().join("cache")
    }

    pub fn feed(&self) -> Feed {
        feed_from(Source::Folder(self.path().into()), &self.cache())
    }

    pub fn assess(&self, os: Option<&Os>, packages: &[Package]) -> Assessment {
        self.assess_image(&inventory(os, packages))
    }

    pub fn assess_image(&self, sbom: &Sbom) -> Assessment {
        let feed = self.feed();
        feed.fetch_for(sbom);
        feed.assess(sbom)
    }

    pub fn assess_one(&self, purl: &str) -> Assessment {
        self.assess(None, &[package(purl)])
    }
}
