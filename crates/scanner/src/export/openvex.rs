//! OpenVEX 0.2, with one statement for each finding. An accepted finding's statement comes from its
//! exception.

use itertools::Itertools;
use packageurl::PackageUrl;
use serde::Serialize;
use serde_json::{Value, json};

use super::wording::{acceptance, doubt, remedy};
use super::{Document, TOOL, TOOL_VERSION, supplier};
use crate::advisory::Finding;
use crate::inventory::Packages;
use crate::inventory::{Ecosystem, ImageSummary, Package, Release};

/// The schema demands a statement, so a document without findings has one under this name.
const ANY_KNOWN: &str = "layerprint/any-known-vulnerability";

#[derive(Default, Serialize)]
struct Statement<'a> {
    vulnerability: Value,
    products: Vec<Value>,
    status: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    justification: Option<&'a str>,
    #[serde(rename = "impact_statement", skip_serializing_if = "Option::is_none")]
    impact: Option<&'a str>,
    #[serde(rename = "action_statement", skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    #[serde(rename = "status_notes", skip_serializing_if = "Option::is_none")]
    notes: Option<String>,
}

pub fn document(document: &Document<'_>) -> impl Serialize {
    let image = image_purl(&document.sbom.image);
    // Copies of a package would give duplicate statements, which the schema refuses.
    let findings = document.findings().unique_by(|(finding, package)| (&finding.id, &package.purl));
    let packages = Packages::of(document.sbom);
    let mut statements: Vec<_> = findings
        .map(|(finding, package)| statement(finding, package, &packages, image.as_deref()))
        .collect();
    if statements.is_empty() {
        statements.push(without_findings(document, image));
    }
    json!({
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": document.id().urn().to_string(),
        "author": TOOL,
        "timestamp": document.timestamp(),
        "version": 1,
        "tooling": format!("{TOOL} {TOOL_VERSION}"),
        "statements": statements,
    })
}

fn statement<'a>(
    finding: &'a Finding,
    package: &Package,
    packages: &Packages<'_>,
    image: Option<&str>,
) -> Statement<'a> {
    let purls = std::iter::once(package.purl.clone()).chain(portable_purl(package)).dedup();
    let package: Vec<_> = purls.map(|purl| json!({"@id": purl})).collect();
    // Tools spell a repository differently, and the digest alone already names the image.
    let spellings = image.into_iter().flat_map(|it| [it, it.split('?').next().unwrap_or(it)]);
    let within = spellings.dedup().map(|image| json!({"@id": image, "subcomponents": package}));
    let products = if image.is_some() { within.collect() } else { package.clone() };
    let aliases: Vec<_> = finding.aliases.iter().unique().collect();
    let subject = Statement {
        vulnerability: json!({"name": finding.id, "aliases": aliases}),
        products,
        ..Statement::default()
    };
    let Some(exception) = &finding.exception else {
        return if finding.possible {
            Statement { status: "under_investigation", notes: Some(doubt(finding)), ..subject }
        } else {
            Statement { status: "affected", action: Some(remedy(finding, packages)), ..subject }
        };
    };
    let is_unaffected = exception.status == "not_affected";
    Statement {
        status: &exception.status,
        justification: exception.justification.as_deref().filter(|_| is_unaffected),
        impact: is_unaffected.then_some(&exception.reason),
        action: (exception.status == "affected").then(|| exception.reason.clone()),
        notes: Some(acceptance(exception)),
        ..subject
    }
}

/// Trivy applies a statement only if its own purl has every qualifier of the statement's. It
/// writes no `upstream`, a `distro` of its own, and a deb's epoch as a qualifier.
fn portable_purl(package: &Package) -> Option<String> {
    let mut release: Release = package.purl.parse().ok().filter(|_| package.ecosystem.is_os())?;
    release.qualifiers.retain(|key, _| key == "arch");
    let version = release.version.clone()?;
    if let Some((epoch, version)) = version.split_once(':') {
        release.qualifiers.insert("epoch".into(), epoch.into());
        release.version = Some(version.into());
    }
    Some(release.purl())
}

fn without_findings(document: &Document<'_>, image: Option<String>) -> Statement<'static> {
    let folder = || Release::new(Ecosystem::Generic, &document.sbom.image.name, None).purl();
    let message = document.assessment.and_then(|assessment| assessment.summary.message.clone());
    let is_clear = document.is_all_clear();
    Statement {
        vulnerability: json!({"name": ANY_KNOWN}),
        products: vec![json!({"@id": image.unwrap_or_else(folder)})],
        status: if is_clear { "not_affected" } else { "under_investigation" },
        impact: is_clear.then_some("No current advisory matches a package of it."),
        notes: document.vulnerability_gap().or(message),
        ..Statement::default()
    }
}

/// Returns `None` if the image has no digest to name it by, as with a folder.
fn image_purl(image: &ImageSummary) -> Option<String> {
    let repository = supplier::repository(image);
    let name =
        repository.as_ref().unwrap_or(&image.name).rsplit(['/', ':']).find(|it| !it.is_empty());
    let mut purl = PackageUrl::new("oci", name?.to_lowercase()).ok()?;
    purl.with_version(image.digest.as_deref()?).ok()?;
    if let Some(repository) = repository {
        purl.add_qualifier("repository_url", repository).ok()?;
    }
    Some(purl.to_string())
}
