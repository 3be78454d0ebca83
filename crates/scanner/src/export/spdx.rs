//! SPDX 2.3.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::checksum::Checksum;
use super::facts::{self, Fact};
use super::lazy::Lazy;
use super::supplier::Supplier;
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

/// An entry of SPDX's `packages`: the image, its distribution or a package.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Element<'a> {
    #[serde(rename = "SPDXID")]
    id: String,
    name: &'a str,
    version_info: Option<&'a str>,
    primary_package_purpose: &'static str,
    supplier: String,
    download_location: &'static str,
    files_analyzed: bool,
    description: Option<&'a str>,
    checksums: Option<Value>,
    package_file_name: Option<&'a str>,
    source_info: Option<String>,
    license_declared: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    external_refs: Vec<Reference<'a>>,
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
    /// Maps each licence text to a term of an expression. Free text becomes a `LicenseRef`.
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
            let os = sbom.os.iter().map(|os| self.operating_system(os));
            let libraries = sbom.packages.iter().map(|package| self.library(package));
            std::iter::once(self.container()).chain(os).chain(libraries)
        };
        let author = format!("Organization: {TOOL}");
        Spdx {
            version: "SPDX-2.3",
            data_license: "CC0-1.0",
            id: DOCUMENT,
            name: &sbom.image.name,
            document_namespace: format!("https://layerprint.dev/spdx/{}", self.document.id()),
            creation_info: json!({"created": self.created, "creators": [author, self.creator]}),
            packages: Lazy(packages),
            has_extracted_licensing_infos: &self.extracted,
            relationships: Lazy(|| relationships(sbom, self.document.is_complete())),
        }
    }

    fn container(&self) -> Element<'_> {
        let sbom = self.document.sbom;
        Element {
            version_info: sbom.image.digest.as_deref(),
            supplier: supplier(Supplier::of_image(&sbom.image)),
            checksums: checksums(sbom.image.digest.as_deref()),
            annotations: self.annotations(facts::of_image(&self.document)),
            ..element(IMAGE.to_owned(), &sbom.image.name, "CONTAINER")
        }
    }

    fn operating_system(&self, os: &'a Os) -> Element<'_> {
        Element {
            version_info: os.version.as_deref(),
            supplier: supplier(Supplier::of_distribution(os)),
            description: os.pretty_name.as_deref(),
            annotations: self.annotations(facts::of_distribution(os)),
            ..element(
                OS.to_owned(),
                facts::distribution(os, self.document.sbom),
                "OPERATING_SYSTEM",
            )
        }
    }

    fn library(&self, package: &'a Package) -> Element<'_> {
        // Trivy reads the source package from this field, so the wording is Trivy's.
        let source_info = package.source.as_ref().map(|source| {
            let version = source.version.as_ref().or(package.version.as_ref());
            format!("built package from: {} {}", source.name, version.map_or("", String::as_str))
        });
        let purl = Reference { category: "PACKAGE-MANAGER", kind: "purl", locator: &package.purl };
        let cpe = |locator| Reference { category: "SECURITY", kind: "cpe23Type", locator };
        Element {
            version_info: package.version.as_deref(),
            supplier: supplier(package.supplier.as_deref().and_then(Supplier::parse)),
            checksums: checksums(package.checksum.as_deref()),
            package_file_name: Some(package.location.as_str()),
            source_info,
            license_declared: Some(self.license(package)),
            external_refs: std::iter::once(purl).chain(package.cpe.as_deref().map(cpe)).collect(),
            annotations: self.annotations(facts::of_package(package, self.document.sbom)),
            ..element(element_id(&package.id), &package.name, "LIBRARY")
        }
    }

    fn license(&self, package: &Package) -> String {
        let terms: Vec<_> =
            package.licenses.iter().map(|text| self.terms[text.as_str()].clone()).collect();
        if terms.is_empty() {
            NOASSERTION.to_owned()
        } else {
            license::joined(package.ecosystem, &terms)
        }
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

/// Every supplier is written as an `Organization`, since metadata does not say which are people.
fn supplier(supplier: Option<Supplier>) -> String {
    match supplier {
        Some(Supplier { name, email: Some(email) }) => format!("Organization: {name} ({email})"),
        Some(Supplier { name, email: None }) => format!("Organization: {name}"),
        None => NOASSERTION.to_owned(),
    }
}

fn checksums(checksum: Option<&str>) -> Option<Value> {
    let Checksum { algorithm, digits } = Checksum::parse(checksum)?;
    Some(json!([{"algorithm": algorithm.replace('-', ""), "checksumValue": digits.to_lowercase()}]))
}

fn element<'a>(id: String, name: &'a str, purpose: &'static str) -> Element<'a> {
    Element {
        id,
        name,
        primary_package_purpose: purpose,
        supplier: NOASSERTION.to_owned(),
        download_location: NOASSERTION,
        ..Element::default()
    }
}

fn element_id(package_id: &str) -> String {
    format!("SPDXRef-Package-{package_id}")
}

fn relationships(sbom: &Sbom, is_complete: bool) -> impl Iterator<Item = Relationship> {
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
    let requirements = sbom.packages.iter().flat_map(move |package| {
        package.depends_on.iter().map(move |required| Relationship {
            kind: "DEPENDS_ON",
            ..contains(&element_id(&package.id), &element_id(required))
        })
    });
    // In SPDX, containing `NOASSERTION` means that the image holds more than is listed.
    let more = (!is_complete).then(|| contains(IMAGE, NOASSERTION));
    let os = sbom.os.as_ref().map(|_| contains(IMAGE, OS));
    let image = Relationship { kind: "DESCRIBES", ..contains(DOCUMENT, IMAGE) };
    std::iter::once(image).chain(os).chain(packages).chain(requirements).chain(more)
}
