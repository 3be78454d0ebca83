//! SPDX 2.3.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::facts::{self, Fact};
use super::{Document, TOOL, TOOL_VERSION, license};
use crate::package::Os;
use crate::sbom::{Package, Sbom};

const DOCUMENT: &str = "SPDXRef-DOCUMENT";
const IMAGE: &str = "SPDXRef-Image";
/// Trivy recognises the distribution by this prefix.
const OS: &str = "SPDXRef-OperatingSystem-0";
const NOASSERTION: &str = "NOASSERTION";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spdx<'a> {
    #[serde(rename = "spdxVersion")]
    version: &'static str,
    data_license: &'static str,
    #[serde(rename = "SPDXID")]
    id: &'static str,
    name: &'a str,
    document_namespace: String,
    creation_info: Value,
    packages: Vec<Element<'a>>,
    has_extracted_licensing_infos: Vec<Value>,
    relationships: Vec<Value>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Element<'a> {
    #[serde(rename = "SPDXID")]
    id: String,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version_info: Option<&'a str>,
    primary_package_purpose: &'static str,
    supplier: &'static str,
    download_location: &'static str,
    files_analyzed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksums: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    package_file_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_info: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    license_declared: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    external_refs: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<Annotation>,
}

#[derive(Serialize)]
struct Annotation {
    #[serde(rename = "annotationDate")]
    date: String,
    #[serde(rename = "annotationType")]
    kind: &'static str,
    annotator: String,
    comment: String,
}

struct Builder<'a> {
    document: Document<'a>,
    created: String,
    creator: String,
    /// The number in the `LicenseRef` of each licence that is free text.
    unlisted: BTreeMap<&'a str, usize>,
}

pub fn document<'a>(document: &Document<'a>) -> Spdx<'a> {
    let sbom = document.sbom;
    let mut builder = Builder {
        document: *document,
        created: document.timestamp(),
        creator: format!("Tool: {TOOL}-{TOOL_VERSION}"),
        unlisted: BTreeMap::new(),
    };
    let mut packages = vec![builder.container()];
    let mut relationships = vec![relationship(DOCUMENT, "DESCRIBES", IMAGE)];
    if let Some(os) = &sbom.os {
        packages.push(operating_system(os, sbom));
        relationships.push(relationship(IMAGE, "CONTAINS", OS));
    }
    for package in &sbom.packages {
        let holder = match &package.parent {
            Some(parent) => element_id(parent),
            None if package.ecosystem.is_os() && sbom.os.is_some() => OS.to_owned(),
            None => IMAGE.to_owned(),
        };
        packages.push(builder.library(package));
        relationships.push(relationship(&holder, "CONTAINS", &element_id(&package.id)));
    }
    if !sbom.problems.is_empty() {
        // SPDX's way to say that the image holds more than is listed.
        relationships.push(relationship(IMAGE, "CONTAINS", NOASSERTION));
    }
    let unlisted = builder.unlisted.iter().map(|(text, &number)| {
        json!({"licenseId": license_ref(number), "name": text, "extractedText": text})
    });
    Spdx {
        version: "SPDX-2.3",
        data_license: "CC0-1.0",
        id: DOCUMENT,
        name: &sbom.image.name,
        document_namespace: format!("https://layerprint.dev/spdx/{}", document.id()),
        creation_info: json!({"created": builder.created, "creators": [builder.creator]}),
        packages,
        has_extracted_licensing_infos: unlisted.collect(),
        relationships,
    }
}

impl<'a> Builder<'a> {
    fn container(&self) -> Element<'a> {
        let sbom = self.document.sbom;
        let checksum = |digits| json!([{"algorithm": "SHA256", "checksumValue": digits}]);
        Element {
            version_info: sbom.image.digest.as_deref(),
            checksums: facts::image_sha256(sbom).map(checksum),
            annotations: self.annotations(facts::of_image(&self.document)),
            ..element(IMAGE.to_owned(), &sbom.image.name, "CONTAINER")
        }
    }

    fn library(&mut self, package: &'a Package) -> Element<'a> {
        // Worded as Trivy words it, which reads the source package back from here.
        let source_info = package.source.as_ref().map(|source| {
            let version = source.version.as_ref().or(package.version.as_ref());
            format!("built package from: {} {}", source.name, version.map_or("", String::as_str))
        });
        Element {
            version_info: package.version.as_deref(),
            package_file_name: Some(&package.location),
            source_info,
            license_declared: Some(self.license(&package.licenses)),
            external_refs: Some(json!([{
                "referenceCategory": "PACKAGE-MANAGER",
                "referenceType": "purl",
                "referenceLocator": package.purl,
            }])),
            annotations: self.annotations(facts::of_package(package, self.document.sbom)),
            ..element(element_id(&package.id), &package.name, "LIBRARY")
        }
    }

    fn license(&mut self, texts: &'a [String]) -> String {
        let terms = texts.iter().map(|text| {
            license::expression(text).unwrap_or_else(|| {
                let next = self.unlisted.len() + 1;
                license_ref(*self.unlisted.entry(text).or_insert(next))
            })
        });
        let terms: Vec<_> = terms.collect();
        if terms.is_empty() { NOASSERTION.to_owned() } else { license::all_of(&terms) }
    }

    fn annotations(&self, facts: Vec<Fact>) -> Vec<Annotation> {
        let annotation = |Fact { name, value }| Annotation {
            date: self.created.clone(),
            kind: "OTHER",
            annotator: self.creator.clone(),
            comment: format!("{name}={value}"),
        };
        facts.into_iter().map(annotation).collect()
    }
}

fn operating_system<'a>(os: &'a Os, sbom: &'a Sbom) -> Element<'a> {
    Element {
        version_info: os.version.as_deref(),
        description: os.pretty_name.as_deref(),
        ..element(OS.to_owned(), facts::distribution(os, sbom), "OPERATING_SYSTEM")
    }
}

fn element<'a>(id: String, name: &'a str, purpose: &'static str) -> Element<'a> {
    Element {
        id,
        name,
        primary_package_purpose: purpose,
        supplier: NOASSERTION,
        download_location: NOASSERTION,
        ..Element::default()
    }
}

fn element_id(package_id: &str) -> String {
    format!("SPDXRef-Package-{package_id}")
}

fn license_ref(number: usize) -> String {
    format!("LicenseRef-{number}")
}

fn relationship(from: &str, kind: &str, to: &str) -> Value {
    json!({"spdxElementId": from, "relationshipType": kind, "relatedSpdxElement": to})
}
