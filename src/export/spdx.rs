//! SPDX 2.3.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::facts::{self, Fact};
use super::lazy::Lazy;
use super::{Document, TOOL, TOOL_VERSION, license};
use crate::inventory::{Os, Package, Sbom};

const DOCUMENT: &str = "SPDXRef-DOCUMENT";
const IMAGE: &str = "SPDXRef-Image";
/// Trivy recognises the distribution by this prefix.
const OS: &str = "SPDXRef-OperatingSystem-0";
const NOASSERTION: &str = "NOASSERTION";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spdx<'a, Packages, Relationships> {
    #[serde(rename = "spdxVersion")]
    version: &'static str,
    data_license: &'static str,
    #[serde(rename = "SPDXID")]
    id: &'static str,
    name: &'a str,
    document_namespace: String,
    creation_info: Value,
    packages: Packages,
    has_extracted_licensing_infos: &'a [Value],
    relationships: Relationships,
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
    external_refs: Option<[Reference<'a>; 1]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<Annotation<'a>>,
}

#[derive(Serialize)]
struct Annotation<'a> {
    #[serde(rename = "annotationDate")]
    date: &'a str,
    #[serde(rename = "annotationType")]
    kind: &'static str,
    annotator: &'a str,
    comment: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Relationship {
    spdx_element_id: String,
    #[serde(rename = "relationshipType")]
    kind: &'static str,
    related_spdx_element: String,
}

#[derive(Serialize)]
struct Reference<'a> {
    #[serde(rename = "referenceCategory")]
    category: &'static str,
    #[serde(rename = "referenceType")]
    kind: &'static str,
    #[serde(rename = "referenceLocator")]
    locator: &'a str,
}

pub struct Builder<'a> {
    document: Document<'a>,
    created: String,
    creator: String,
    /// Each licence text as a term of an expression. Free text becomes a `LicenseRef`.
    terms: BTreeMap<&'a str, String>,
    extracted: Vec<Value>,
}

impl<'a> Builder<'a> {
    pub fn new(document: Document<'a>) -> Self {
        let (mut terms, mut extracted) = (BTreeMap::new(), Vec::new());
        for text in document.sbom.packages.iter().flat_map(|package| &package.licenses) {
            terms.entry(text.as_str()).or_insert_with(|| {
                license::expression(text).unwrap_or_else(|| {
                    let id = format!("LicenseRef-{}", extracted.len() + 1);
                    extracted.push(json!({"licenseId": id, "name": text, "extractedText": text}));
                    id
                })
            });
        }
        let creator = format!("Tool: {TOOL}-{TOOL_VERSION}");
        Self { document, created: document.timestamp(), creator, terms, extracted }
    }

    pub fn document(&self) -> impl Serialize {
        let sbom = self.document.sbom;
        let packages = || {
            let os = sbom.os.iter().map(|os| operating_system(os, sbom));
            let libraries = sbom.packages.iter().map(|package| self.library(package));
            std::iter::once(self.container()).chain(os).chain(libraries)
        };
        Spdx {
            version: "SPDX-2.3",
            data_license: "CC0-1.0",
            id: DOCUMENT,
            name: &sbom.image.name,
            document_namespace: format!("https://layerprint.dev/spdx/{}", self.document.id()),
            creation_info: json!({"created": self.created, "creators": [self.creator]}),
            packages: Lazy(packages),
            has_extracted_licensing_infos: &self.extracted,
            relationships: Lazy(|| relationships(sbom)),
        }
    }

    fn container(&self) -> Element<'_> {
        let sbom = self.document.sbom;
        let checksum = |digits| json!([{"algorithm": "SHA256", "checksumValue": digits}]);
        Element {
            version_info: sbom.image.digest.as_deref(),
            checksums: facts::image_sha256(sbom).map(checksum),
            annotations: self.annotations(facts::of_image(&self.document)),
            ..element(IMAGE.to_owned(), &sbom.image.name, "CONTAINER")
        }
    }

    fn library(&self, package: &'a Package) -> Element<'_> {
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
            external_refs: Some([Reference {
                category: "PACKAGE-MANAGER",
                kind: "purl",
                locator: &package.purl,
            }]),
            annotations: self.annotations(facts::of_package(package, self.document.sbom)),
            ..element(element_id(&package.id), &package.name, "LIBRARY")
        }
    }

    fn license(&self, texts: &[String]) -> String {
        let terms: Vec<_> = texts.iter().map(|text| self.terms[text.as_str()].clone()).collect();
        if terms.is_empty() { NOASSERTION.to_owned() } else { license::all_of(&terms) }
    }

    fn annotations(&self, facts: Vec<Fact>) -> Vec<Annotation<'_>> {
        let annotation = |Fact { name, value }| Annotation {
            date: &self.created,
            kind: "OTHER",
            annotator: &self.creator,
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

fn relationships(sbom: &Sbom) -> impl Iterator<Item = Relationship> {
    let contains = |holder: &str, held: &str| Relationship {
        spdx_element_id: holder.to_owned(),
        kind: "CONTAINS",
        related_spdx_element: held.to_owned(),
    };
    let packages = sbom.packages.iter().map(move |package| {
        let holder = match &package.parent {
            Some(parent) => &element_id(parent),
            None if package.ecosystem.is_os() && sbom.os.is_some() => OS,
            None => IMAGE,
        };
        contains(holder, &element_id(&package.id))
    });
    // SPDX's way to say that the image holds more than is listed.
    let more = (!sbom.problems.is_empty()).then(|| contains(IMAGE, NOASSERTION));
    let os = sbom.os.as_ref().map(|_| contains(IMAGE, OS));
    let image = Relationship { kind: "DESCRIBES", ..contains(DOCUMENT, IMAGE) };
    std::iter::once(image).chain(os).chain(packages).chain(more)
}
