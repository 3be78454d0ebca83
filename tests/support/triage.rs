//! An image with findings, and what a triage makes of them.

use std::path::PathBuf;

use jiff::Timestamp;
use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::advisory::triage::{Exploitation, Statement, Triage};
use layerprint_scanner::inventory::{Coverage, Package, Release, Sbom};
use serde_json::json;
use tempfile::TempDir;

pub struct Scanned {
    pub sbom: Sbom,
    pub assessment: Assessment,
}

impl Scanned {
    /// Each row is a purl, and then the id and aliases of a critical finding in it, if it has one.
    pub fn new(image: &str, rows: &[&str]) -> Self {
        let (mut packages, mut findings) = (Vec::new(), Vec::new());
        for (number, row) in rows.iter().enumerate() {
            let words: Vec<_> = row.split(' ').collect();
            let (purl, id) = (words[0], number.to_string());
            let Release { ecosystem, name, version, .. } = purl.parse().unwrap();
            packages.push(json!({"id": id, "name": name, "version": version, "purl": purl,
                "ecosystem": ecosystem, "evidence": "Declared", "location": "/app/file", "layer": 0}));
            if let [_, first, aliases @ ..] = &words[..] {
                findings.push(json!({"id": first, "aliases": aliases, "packageId": id,
                    "package": name, "version": version, "severity": "Critical"}));
            }
        }
        let sbom = json!({"image": {"name": image, "layers": []}, "packages": packages,
            "problems": [], "coverage": Coverage::default()});
        let summary = json!({"state": "Current", "critical": findings.len()});
        Self {
            sbom: serde_json::from_value(sbom).unwrap(),
            assessment: serde_json::from_value(json!({"summary": summary, "findings": findings}))
                .unwrap(),
        }
    }

    pub fn package(&mut self, row: usize) -> &mut Package {
        &mut self.sbom.packages[row]
    }

    pub fn triage(&mut self, exploitation: &Exploitation, statements: &[Statement], now: &str) {
        let now: Timestamp = format!("{now}T00:00Z").parse().unwrap();
        Triage { exploitation, statements, now }.apply(&self.sbom, &[], &mut self.assessment);
    }

    /// The rows whose findings are accepted, at the start of 2030.
    pub fn accepted(&mut self, statements: &[Statement]) -> Vec<usize> {
        self.triage(&Exploitation::default(), statements, "2030-01-01");
        let accepted = self.assessment.findings.iter().filter(|it| it.exception.is_some());
        let mut rows: Vec<_> = accepted.map(|it| it.package_id.parse().unwrap()).collect();
        rows.sort_unstable();
        rows
    }
}

pub fn write(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    path
}

/// Encodes `text` as UTF-16, as Windows PowerShell's `>` does.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
