//! CycloneDX 1.6. Components are one flat list, since not every reader descends into nested ones.

mod dependencies;
mod evidence;
mod vulnerabilities;

use serde::Serialize;
use serde_json::{Value, json};

use self::dependencies::Dependency;
use self::evidence::Evidence;
use self::vulnerabilities::Vulnerability;
use super::checksum::Checksum;
use super::facts::{self, Fact};
use super::lazy::Lazy;
use super::supplier::Supplier;
use super::{Document, TOOL, TOOL_VERSION, license};
use crate::inventory::{Ecosystem, Os, Package, Sbom};

const IMAGE: &str = "image";
const OS: &str = "os";
/// The schema allows no longer version.
const MAX_VERSION_CHARS: usize = 1024;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Bom<'a, Components> {
    #[serde(rename = "bomFormat")]
    format: &'static str,
    spec_version: &'static str,
    serial_number: String,
    version: u32,
    metadata: Value,
    components: Components,
    dependencies: Vec<Dependency>,
    compositions: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    vulnerabilities: Option<Vec<Vulnerability<'a>>>,
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
struct Component<'a> {
    #[serde(rename = "bom-ref")]
    reference: String,
    #[serde(rename = "type")]
    kind: &'static str,
    supplier: Option<Value>,
    group: Option<&'a str>,
    name: &'a str,
    version: Option<&'a str>,
    description: Option<&'a str>,
    purl: Option<&'a str>,
    cpe: Option<&'a str>,
    swid: Option<Value>,
    hashes: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    licenses: Vec<LicenseChoice<'a>>,
    evidence: Option<Evidence<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    properties: Vec<Fact>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LicenseChoice<'a> {
    Expression { expression: String, acknowledgement: &'static str },
    Single { license: License<'a> },
}

#[derive(Serialize)]
struct License<'a> {
    #[serde(flatten)]
    name: LicenseName<'a>,
    acknowledgement: &'static str,
}

#[derive(Serialize)]
enum LicenseName<'a> {
    #[serde(rename = "id")]
    Id(&'a str),
    #[serde(rename = "name")]
    Text(&'a str),
}

pub fn bom(document: &Document<'_>) -> impl Serialize {
    let sbom = document.sbom;
    let components = || {
        let packages = sbom.packages.iter().map(|package| library(package, sbom));
        sbom.os.iter().map(|os| operating_system(os, sbom)).chain(packages)
    };
    // No scanner can promise that it has recognised everything.
    let aggregate = if document.is_complete() { "unknown" } else { "incomplete" };
    Bom {
        format: "CycloneDX",
        spec_version: "1.6",
        serial_number: document.id().urn().to_string(),
        version: 1,
        metadata: json!({
            "timestamp": document.timestamp(),
            "authors": [{"name": TOOL}],
            "tools": {"components": [{"type": "application", "name": TOOL, "version": TOOL_VERSION}]},
            "component": container(document),
        }),
        components: Lazy(components),
        dependencies: dependencies::graph(sbom),
        compositions: json!([{"aggregate": aggregate, "assemblies": [IMAGE]}]),
        vulnerabilities: vulnerabilities::list(document),
    }
}

/// Returns the `bom-ref` of the package with this id.
fn reference(package_id: &str) -> String {
    format!("package-{package_id}")
}

fn container<'a>(document: &Document<'a>) -> Component<'a> {
    let image = &document.sbom.image;
    Component {
        reference: IMAGE.to_owned(),
        kind: "container",
        supplier: Supplier::of_image(image).map(supplier),
        name: &image.name,
        version: image.digest.as_deref(),
        hashes: hashes(image.digest.as_deref()),
        properties: facts::of_image(document),
        ..Component::default()
    }
}

fn operating_system<'a>(os: &'a Os, sbom: &'a Sbom) -> Component<'a> {
    Component {
        reference: OS.to_owned(),
        kind: "operating-system",
        supplier: Supplier::of_distribution(os).map(supplier),
        name: facts::distribution(os, sbom),
        // Syft, and so Grype, take the distribution's own id from here.
        swid: Some(json!({"tagId": os.id, "name": os.id})),
        version: version(os.version.as_deref()),
        description: os.pretty_name.as_deref(),
        properties: facts::of_distribution(os),
        ..Component::default()
    }
}

fn library<'a>(package: &'a Package, sbom: &Sbom) -> Component<'a> {
    let (group, name) = match package.name.split_once(':') {
        Some((group, artifact)) if package.ecosystem == Ecosystem::Maven => (Some(group), artifact),
        _ => (None, package.name.as_str()),
    };
    Component {
        reference: reference(&package.id),
        kind: "library",
        supplier: package.supplier.as_deref().and_then(Supplier::parse).map(supplier),
        group,
        name,
        version: version(package.version.as_deref()),
        purl: Some(&package.purl),
        cpe: package.cpe.as_deref(),
        hashes: hashes(package.checksum.as_deref()),
        licenses: licenses(package),
        evidence: Some(Evidence::of(package)),
        properties: facts::of_package(package, sbom)
            .into_iter()
            .chain(trivy_source(package))
            .collect(),
        ..Component::default()
    }
}

fn supplier(Supplier { name, email }: Supplier) -> Value {
    match email {
        Some(email) => json!({"name": name, "contact": [{"email": email}]}),
        None => json!({"name": name}),
    }
}

fn hashes(checksum: Option<&str>) -> Option<Value> {
    Checksum::parse(checksum).map(|it| json!([{"alg": it.algorithm, "content": it.digits}]))
}

/// Distributions' advisories name source packages, and Trivy reads those from nowhere else.
fn trivy_source(package: &Package) -> impl Iterator<Item = Fact> {
    let source = package.source.as_ref().filter(|_| package.ecosystem.is_os());
    let fields = source.into_iter().flat_map(|it| {
        [
            ("aquasecurity:trivy:SrcName", Some(&it.name)),
            ("aquasecurity:trivy:SrcVersion", it.version.as_ref()),
        ]
    });
    fields.filter_map(|(name, value)| Some(Fact { name, value: value?.clone() }))
}

fn version(version: Option<&str>) -> Option<&str> {
    version.filter(|version| version.chars().count() <= MAX_VERSION_CHARS)
}

/// The schema takes either one expression or a list of ids and names.
fn licenses(package: &Package) -> Vec<LicenseChoice<'_>> {
    let (texts, acknowledgement) = (&package.licenses, "declared");
    if !texts.iter().all(|text| license::is_common_id(text))
        && let Some(all) = texts.iter().map(|t| license::expression(t)).collect::<Option<Vec<_>>>()
    {
        return vec![LicenseChoice::Expression {
            expression: license::joined(package.ecosystem, &all),
            acknowledgement,
        }];
    }
    let single = texts.iter().map(|text| {
        let name = if license::is_common_id(text) {
            LicenseName::Id(text)
        } else {
            LicenseName::Text(text)
        };
        LicenseChoice::Single { license: License { name, acknowledgement } }
    });
    single.collect()
}
