//! Findings as CycloneDX vulnerabilities.

use serde::Serialize;
use serde_json::{Value, json};

use super::reference;
use crate::advisory::triage::Exception;
use crate::advisory::{Finding, Severity, link};
use crate::export::Document;
use crate::export::facts::{self, Fact};
use crate::export::wording::{acceptance, doubt, remedy};
use crate::inventory::Packages;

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
    advisories: Value,
    affects: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    properties: Vec<Fact>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Rating<'a> {
    severity: &'static str,
    score: Option<f64>,
    method: Option<&'static str>,
    vector: Option<&'a str>,
}

/// An empty list claims that there are no vulnerabilities, so it is written only if the assessment
/// is complete and found none.
pub fn list<'a>(document: &Document<'a>) -> Option<Vec<Vulnerability<'a>>> {
    let findings = &document.assessment?.findings;
    let is_known = !findings.is_empty() || document.is_all_clear();
    let packages = Packages::of(document.sbom);
    is_known.then(|| findings.iter().map(|it| vulnerability(it, &packages)).collect())
}

fn vulnerability<'a>(finding: &'a Finding, packages: &Packages<'_>) -> Vulnerability<'a> {
    let alias = |id: &String| json!({"id": id, "source": source(id)});
    let in_doubt = || json!({"state": "in_triage", "detail": doubt(finding)});
    Vulnerability {
        id: &finding.id,
        source: source(&finding.id),
        references: finding.aliases.iter().map(alias).collect(),
        ratings: [rating(finding)],
        description: &finding.title,
        recommendation: finding.fixed_version.as_ref().map(|_| remedy(finding, packages)),
        analysis: finding
            .exception
            .as_ref()
            .map(analysis)
            .or_else(|| finding.possible.then(in_doubt)),
        advisories: json!([{"url": link(&finding.id)}]),
        affects: json!([{"ref": reference(&finding.package_id)}]),
        properties: facts::of_finding(finding),
    }
}

/// Translates an exception into CycloneDX's terms for VEX.
fn analysis(exception: &Exception) -> Value {
    let mut analysis = match exception.status.as_str() {
        "not_affected" => json!({"state": "not_affected"}),
        "fixed" => json!({"state": "resolved"}),
        _ => json!({"state": "exploitable", "response": ["will_not_fix"]}),
    };
    analysis["detail"] = acceptance(exception).into();
    // CycloneDX has no justification for code that an adversary cannot control.
    analysis["justification"] = match exception.justification.as_deref() {
        Some("component_not_present" | "vulnerable_code_not_present") => "code_not_present",
        Some("vulnerable_code_not_in_execute_path") => "code_not_reachable",
        Some("inline_mitigations_already_exist") => "protected_by_mitigating_control",
        _ => return analysis,
    }
    .into();
    analysis
}

/// Returns the source of an advisory, under the name that Dependency-Track uses for it.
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
