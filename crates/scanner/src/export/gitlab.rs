//! GitLab's container scanning report.

use serde_json::{Value, json};
use uuid::Uuid;

use super::wording::{code_span, doubt, remedy};
use super::{Document, TOOL, TOOL_VERSION};
use crate::advisory::{Finding, Severity, link};
use crate::inventory::{Package, Packages};
use crate::text::{printable, shortened};

const SCHEMA_VERSION: &str = "15.0.7";
/// The schema allows a name of 255 characters and a solution of 7,000, ellipsis and escapes included.
const MAX_NAME_CHARS: usize = 250;
const MAX_SOLUTION_CHARS: usize = 600;
/// GitLab keeps no more identifiers of one vulnerability.
const MAX_IDENTIFIERS: usize = 20;

pub fn report(document: &Document<'_>) -> Value {
    let packages = Packages::of(document.sbom);
    // GitLab dismisses findings only in its own interface, so accepted ones are left out.
    let findings = document.findings().filter(|(finding, _)| finding.exception.is_none());
    let findings = findings.map(|(it, package)| vulnerability(document, it, package, &packages));
    let tool = json!({"id": TOOL, "name": TOOL, "version": TOOL_VERSION, "vendor": {"name": TOOL}});
    let time = document.created.strftime("%FT%T").to_string();
    let gap =
        document.vulnerability_gap().map(|it| json!({"level": "warn", "value": printable(&it)}));
    let has_feed = document.assessment.is_some_and(|it| !it.summary.feed_incomplete);
    json!({
        "version": SCHEMA_VERSION,
        "scan": {
            "type": "container_scanning",
            "analyzer": tool,
            "scanner": tool,
            "start_time": time,
            "end_time": time,
            "status": if has_feed { "success" } else { "failure" },
            "messages": Vec::from_iter(gap),
        },
        "vulnerabilities": findings.collect::<Vec<_>>(),
    })
}

fn vulnerability(
    Document { sbom, .. }: &Document<'_>,
    finding: &Finding,
    package: &Package,
    packages: &Packages<'_>,
) -> Value {
    let identifier = |id: &String| {
        let kind = id.split('-').next().filter(|it| !it.is_empty()).unwrap_or(TOOL);
        json!({"type": kind.to_lowercase(), "name": id, "value": id, "url": link(id)})
    };
    let ids = std::iter::once(&finding.id).chain(&finding.aliases).filter(|id| !id.is_empty());
    let name = if finding.title.is_empty() { &finding.id } else { &finding.title };
    let place = format!("{} {} at {}", finding.package, finding.version, package.location);
    let flag = finding.possible.then(|| {
        json!({"type": "flagged-as-likely-false-positive", "origin": TOOL, "description": doubt(finding)})
    });
    let severity = match finding.severity {
        Severity::Unrated => "Unknown".to_owned(),
        rated => rated.to_string(),
    };
    let image = Some(&*sbom.image.name).filter(|name| !name.is_empty());
    json!({
        "id": Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{} {}", finding.id, package.id).as_bytes()).to_string(),
        "name": shortened(name, MAX_NAME_CHARS),
        "description": format!("{} affects {}.", code_span(&finding.id), code_span(&place)),
        "severity": severity,
        "solution": code_span(&shortened(&remedy(finding, packages), MAX_SOLUTION_CHARS)),
        "identifiers": ids.take(MAX_IDENTIFIERS).map(identifier).collect::<Vec<_>>(),
        "links": [{"url": link(&finding.id)}],
        "flags": Vec::from_iter(flag),
        "location": {
            "dependency": {"package": {"name": finding.package}, "version": finding.version},
            "operating_system": sbom.os.as_ref().map_or("unknown".into(), ToString::to_string),
            "image": image.unwrap_or("unknown"),
        },
    })
}
