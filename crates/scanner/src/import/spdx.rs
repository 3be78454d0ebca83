//! The packages of an SPDX 2 document.

use std::collections::HashMap;

use serde::Deserialize;

use super::component::{Component, Role, checksum, known};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    packages: Option<Vec<Element>>,
    files: Option<Vec<File>>,
    relationships: Option<Vec<Relationship>>,
    has_extracted_licensing_infos: Option<Vec<License>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Element {
    #[serde(rename = "SPDXID")]
    id: String,
    name: String,
    version_info: Option<String>,
    description: Option<String>,
    primary_package_purpose: String,
    package_file_name: Option<String>,
    source_info: Option<String>,
    supplier: Option<String>,
    license_declared: Option<String>,
    checksums: Option<Vec<Checksum>>,
    external_refs: Option<Vec<Reference>>,
    annotations: Option<Vec<Annotation>>,
    attribution_texts: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "SPDXID")]
    id: String,
    #[serde(rename = "fileName")]
    name: String,
}

#[derive(Deserialize)]
struct Relationship {
    #[serde(rename = "spdxElementId")]
    from: String,
    #[serde(rename = "relationshipType")]
    kind: String,
    #[serde(rename = "relatedSpdxElement")]
    to: String,
    comment: Option<String>,
}

#[derive(Deserialize)]
struct License {
    #[serde(rename = "licenseId")]
    id: String,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Checksum {
    algorithm: String,
    #[serde(rename = "checksumValue")]
    digits: String,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "referenceType")]
    kind: String,
    #[serde(rename = "referenceLocator")]
    locator: String,
}

#[derive(Deserialize)]
struct Annotation {
    comment: String,
}

pub fn components(text: &str) -> serde_json::Result<Vec<Component>> {
    let document: Document = serde_json::from_str(text)?;
    let licenses = document.has_extracted_licensing_infos.into_iter().flatten();
    let licenses = licenses.filter_map(|it| Some((it.id, known(it.name)?))).collect();
    let elements = document.packages.into_iter().flatten();
    let mut all: Vec<_> = elements.map(|element| component(element, &licenses)).collect();
    let positions: HashMap<_, _> = all.iter().map(|it| it.reference.clone()).zip(0..).collect();
    let files: HashMap<_, _> =
        document.files.into_iter().flatten().map(|it| (it.id, it.name)).collect();

    for Relationship { from, kind, to, comment } in document.relationships.into_iter().flatten() {
        let (from, kind, to) = match kind.as_str() {
            "CONTAINED_BY" => (to, "CONTAINS", from),
            "DEPENDENCY_OF" => (to, "DEPENDS_ON", from),
            // How Syft says that a package's files belong to another.
            "OTHER" if comment.is_some_and(|it| it.starts_with("ownership-by-file-overlap")) => {
                (from, "CONTAINS", to)
            }
            kind => (from, kind, to),
        };
        match (kind, positions.get(&from).copied(), positions.get(&to).copied()) {
            // A document may also describe each of its packages.
            ("DESCRIBES", _, Some(subject)) => {
                let subject: &mut Component = &mut all[subject];
                if subject.role == Role::Other || subject.purl.is_none() {
                    subject.role = Role::Subject;
                }
            }
            ("DEPENDS_ON", Some(package), Some(_)) => all[package].requires.push(to),
            ("CONTAINS", Some(holder), Some(held)) if all[holder].role == Role::Package => {
                all[held].holder = Some(from);
            }
            ("CONTAINS", Some(package), None) if all[package].location.is_none() => {
                all[package].location = files.get(&to).cloned();
            }
            _ => {}
        }
    }
    Ok(all)
}

fn component(element: Element, licenses: &HashMap<String, String>) -> Component {
    let references = element.external_refs.unwrap_or_default();
    let reference =
        |kind| references.iter().find(|it| it.kind == kind).map(|it| it.locator.clone());
    let comments = element.annotations.into_iter().flatten().map(|it| it.comment);
    let comments = comments.chain(element.attribution_texts.into_iter().flatten());
    let mut properties: Vec<_> = comments.filter_map(|it| property(&it)).collect();

    let source_info = element.source_info.unwrap_or_default();
    let (label, detail) = source_info.split_once(": ").unwrap_or_default();
    if label == "built package from" {
        let names = ["aquasecurity:trivy:SrcName", "aquasecurity:trivy:SrcVersion"];
        let values = detail.split_whitespace().map(str::to_owned);
        properties.extend(names.map(str::to_owned).into_iter().zip(values));
    }
    let is_path = label.starts_with("acquired package info") || label == "package found in";
    let path = detail.split(", ").next().filter(|_| is_path).map(str::to_owned);

    let (version, purl) = (known(element.version_info), reference("purl"));
    let hash = element.checksums.into_iter().flatten().next();
    Component {
        reference: element.id,
        role: Role::of(&element.primary_package_purpose, purl.is_some() || version.is_some()),
        name: element.name,
        version,
        description: element.description,
        purl,
        location: element.package_file_name.or(path),
        licenses: known(element.license_declared)
            .map(|it| terms(&it, licenses))
            .unwrap_or_default(),
        supplier: known(element.supplier).map(|it| supplier(&it)),
        cpe: reference("cpe23Type"),
        checksum: hash.map(|it| checksum(&it.algorithm, &it.digits)),
        properties,
        ..Component::default()
    }
}

/// Ours are `NAME=VALUE`, and Trivy's `Name: VALUE` without the prefix that they have in CycloneDX.
fn property(comment: &str) -> Option<(String, String)> {
    if comment.starts_with("layerprint:") {
        return comment.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    }
    let (name, value) = comment.split_once(": ")?;
    Some((format!("aquasecurity:trivy:{name}"), value.to_owned()))
}

/// The licences that an expression demands all of, with free text back in place of its reference.
fn terms(expression: &str, licenses: &HashMap<String, String>) -> Vec<String> {
    if expression.contains('(') || expression.contains(" OR ") {
        return vec![expression.to_owned()];
    }
    let term = |term: &str| licenses.get(term).map_or(term, String::as_str).to_owned();
    expression.split(" AND ").map(term).collect()
}

/// `Name <address>` of `Organization: Name (address)`.
fn supplier(actor: &str) -> String {
    let actor = actor.split_once(": ").map_or(actor, |(_, rest)| rest);
    match actor.strip_suffix(')').and_then(|it| it.rsplit_once(" (")) {
        Some((name, address)) if address.contains('@') => format!("{name} <{address}>"),
        _ => actor.to_owned(),
    }
}
