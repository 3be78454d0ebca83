//! Findings as CycloneDX vulnerabilities.

use serde::Serialize;
use serde_json::{Value, json};

use super::cyclonedx::reference;
use crate::advisory::{Assessment, Finding, Severity, State};

#[derive(Serialize)]
pub struct Vulnerability<'a> {
    id: &'a str,
    source: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    references: Vec<Value>,
    ratings: [Rating<'a>; 1],
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    recommendation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    analysis: Option<Value>,
    affects: Value,
}

#[derive(Serialize)]
struct Rating<'a> {
    severity: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vector: Option<&'a str>,
}

/// An empty list says that there are none, so it is written only if everything was checked.
pub fn list(assessment: &Assessment) -> Option<Vec<Vulnerability<'_>>> {
    let is_known = assessment.summary.state == State::Current || !assessment.findings.is_empty();
    is_known.then(|| assessment.findings.iter().map(vulnerability).collect())
}

fn vulnerability(finding: &Finding) -> Vulnerability<'_> {
    let alias = |id: &String| json!({"id": id, "source": source(id)});
    let upgrade = |version| format!("Upgrade {} to {version}.", finding.package);
    let doubt = || {
        let detail = format!(
            "The package could not be identified for certain. Release {} is affected.",
            finding.version
        );
        json!({"state": "in_triage", "detail": detail})
    };
    Vulnerability {
        id: &finding.id,
        source: source(&finding.id),
        references: finding.aliases.iter().map(alias).collect(),
        ratings: [rating(finding)],
        description: &finding.title,
        recommendation: finding.fixed_version.as_ref().map(upgrade),
        analysis: finding.possible.then(doubt),
        affects: json!([{"ref": reference(&finding.package_id)}]),
    }
}

/// Named as Dependency-Track names them.
fn source(id: &str) -> Value {
    let name = match id.split('-').next() {
        Some("CVE") => "NVD",
        Some("GHSA") => "GITHUB",
        _ => "OSV",
    };
    json!({"name": name})
}

fn rating(finding: &Finding) -> Rating<'_> {
    let vector = finding.vector.as_deref();
    let method = |vector: &str| match vector.split('/').next() {
        Some("CVSS:4.0") => "CVSSv4",
        Some("CVSS:3.1") => "CVSSv31",
        Some("CVSS:3.0") => "CVSSv3",
        _ => "other",
    };
    let severity = match finding.severity {
        Severity::Unrated => "unknown",
        rated => rated.label(),
    };
    Rating { severity, score: finding.score, method: vector.map(method), vector }
}
