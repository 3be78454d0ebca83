//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::wording::{doubt, remedy};
use super::{Document, TOOL, TOOL_VERSION};
use crate::advisory::{Finding, Severity, link};
use crate::inventory::{Evidence, Package, Packages, title};
use crate::text::printable;

/// Code scanning refuses a whole run that has more results.
const MAX_RESULTS: usize = 25_000;
/// Code scanning allows no longer description.
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A rule of layerprint's own rather than an advisory's: an id, a title, and advice.
type OwnRule = [&'static str; 3];

const NOT_CHECKED: OwnRule = [
    "layerprint/not-checked",
    "Part of the image was not checked",
    "Vulnerabilities may be missing from these results. The message gives the cause.",
];
const CONFLICT: OwnRule = [
    "layerprint/conflict",
    "A package's files are another release than its metadata claims",
    "Find out what rewrote the metadata, and install the package afresh.",
];
const MODIFIED: OwnRule = [
    "layerprint/modified",
    "A package's files differ from the release that its metadata names",
    "Check that the change is meant, or install the package afresh.",
];

#[derive(Default)]
struct Run<'a> {
    rules: Vec<Value>,
    positions: HashMap<&'a str, usize>,
    results: Vec<Value>,
}

pub fn log(document: &Document<'_>) -> impl Serialize {
    let Document { sbom, .. } = *document;
    let packages = Packages::of(sbom);
    let mut run = Run::default();
    let tampered = sbom.packages.iter().filter_map(|package| match package.evidence {
        Evidence::Conflict => Some((CONFLICT, package)),
        Evidence::Modified => Some((MODIFIED, package)),
        _ => None,
    });
    // Code scanning ignores `suppressions`, and closes an alert only when its result is gone.
    let mut findings = document.findings().filter(|(finding, _)| finding.exception.is_none());
    // One place is kept for the result that says what is missing.
    for (finding, package) in findings.by_ref().take(MAX_RESULTS - 1) {
        run.add_finding(finding, package, &packages);
    }
    let mut tampered = tampered.fuse();
    for (rule, package) in tampered.by_ref().take(MAX_RESULTS - 1 - run.results.len()) {
        let text = format!("{}: {}.", title(package), packages.notes(package).join("; "));
        run.add(rule[0], || own_rule(rule), "warning", &text, Some(package));
    }

    // An upload without results closes every alert, so what was not checked is a result too.
    let mut gaps: Vec<_> = document.vulnerability_gap().into_iter().collect();
    if let rest @ 1.. = findings.count() + tampered.count() {
        gaps.push(format!("{rest} less urgent results are left out"));
    }
    if !gaps.is_empty() {
        run.add(NOT_CHECKED[0], || own_rule(NOT_CHECKED), "warning", &gaps.join("; "), None);
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": TOOL, "semanticVersion": TOOL_VERSION, "rules": run.rules}},
            "properties": {"imageName": sbom.image.name, "imageDigest": sbom.image.digest},
            "results": run.results,
        }],
    })
}

impl<'a> Run<'a> {
    fn add_finding(&mut self, finding: &'a Finding, package: &Package, packages: &Packages<'_>) {
        let mut sentences = vec![
            format!("{} {} is affected by {}.", finding.package, finding.version, finding.id),
            remedy(finding, packages),
        ];
        let outermost = packages.ancestors(package).last();
        sentences.extend(outermost.map(|it| format!("It lies inside {}.", title(it))));
        sentences.extend(finding.possible.then(|| doubt(finding)));
        if finding.exploited == Some(true) {
            sentences.push("It is known to be exploited.".to_owned());
        }
        let level = match finding.severity {
            _ if finding.possible => "note",
            Severity::Critical | Severity::High => "error",
            Severity::Medium | Severity::Unrated => "warning",
            Severity::Low => "note",
        };
        self.add(&finding.id, || rule(finding), level, &sentences.join(" "), Some(package));
    }

    fn add(
        &mut self,
        id: &'a str,
        rule: impl FnOnce() -> Value,
        level: &str,
        text: &str,
        package: Option<&Package>,
    ) {
        let position = *self.positions.entry(id).or_insert_with(|| {
            self.rules.push(rule());
            self.rules.len() - 1
        });
        // The version is left out, so that an alert keeps its identity through an upgrade that does
        // not fix it.
        let identity = package.map(|it| format!("{} {}", it.ecosystem, it.name));
        let fingerprint = hex::encode(&Sha256::digest(identity.unwrap_or_default())[..8]);
        self.results.push(json!({
            "ruleId": id,
            "ruleIndex": position,
            "level": level,
            "message": {"text": escape_message(text)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": relative_uri(package.map_or("", |it| it.location.as_str()))},
                "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1},
            }}],
            "partialFingerprints": {"primaryLocationLineHash": format!("{fingerprint}:1")},
        }));
    }
}

fn rule(finding: &Finding) -> Value {
    let (link, title) = (link(&finding.id), &finding.title);
    let title = escape_message(if title.is_empty() { &finding.id } else { title });
    let mut properties = json!({"tags": ["security", "vulnerability"]});
    if let Some(score) = security_severity(finding) {
        properties["security-severity"] = format!("{score:.1}").into();
    }
    json!({"id": finding.id, "shortDescription": {"text": title}, "fullDescription": {"text": title},
        "helpUri": link, "help": {"text": format!("See {link}")}, "properties": properties})
}

fn own_rule([id, title, advice]: OwnRule) -> Value {
    json!({"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": title},
        "help": {"text": advice}, "properties": {"tags": ["security"]}})
}

/// Code scanning derives the severity from this score alone, so the score must lie in the range of
/// the finding's severity.
fn security_severity(finding: &Finding) -> Option<f64> {
    let (lowest, highest) = match finding.severity {
        Severity::Critical => (9.1, 10.0),
        Severity::High => (7.0, 8.9),
        Severity::Medium => (4.0, 6.9),
        Severity::Low => (0.1, 3.9),
        Severity::Unrated => return None,
    };
    Some(finding.score.unwrap_or(f64::midpoint(lowest, highest)).clamp(lowest, highest))
}

/// Code scanning wants a path in the repository, and takes what precedes a colon for a scheme.
fn relative_uri(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    match path.trim_start_matches('/') {
        "" => "image".to_owned(),
        path => utf8_percent_encode(path, ESCAPED).to_string(),
    }
}

/// Escapes and cuts text for a SARIF message, in which brackets make a link and braces a
/// placeholder.
fn escape_message(text: &str) -> String {
    let mut escaped = String::new();
    // Escaping at most doubles the length.
    for character in printable(text).chars().take(MAX_DESCRIPTION_CHARS / 2) {
        match character {
            '[' | ']' | '\\' => escaped.push('\\'),
            '{' | '}' => escaped.push(character),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}
