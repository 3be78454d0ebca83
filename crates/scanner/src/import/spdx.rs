//! The packages of an SPDX 2 document.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::Error;
use super::component::{Component, MAX_DETAILS, Role, checksum, is_wanted_property, known};
use super::json::{Lazy, detail, details, first, for_each, parse};
use super::listing::Listing;
use crate::declared::limits::{MAX_FIELD_BYTES, MAX_PACKAGES};
use crate::inventory::SourcePackage;
use crate::layer::limits::MAX_PATH_BYTES;

/// Before SPDX 2.3 there was no purpose, and Trivy put an element's kind in its id.
const KINDS_IN_IDS: [(&str, &str); 5] = [
    ("SPDXRef-OperatingSystem-", "operating-system"),
    ("SPDXRef-ContainerImage-", "container"),
    ("SPDXRef-Application-", "application"),
    ("SPDXRef-Filesystem-", "source"),
    ("SPDXRef-Repository-", "source"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow)]
    creation_info: Lazy<'a>,
    #[serde(rename = "documentDescribes")]
    describes: Lazy<'a>,
    packages: Lazy<'a>,
    files: Lazy<'a>,
    relationships: Lazy<'a>,
    has_extracted_licensing_infos: Lazy<'a>,
}

#[derive(Deserialize)]
struct Creation<'a> {
    #[serde(borrow)]
    creators: Lazy<'a>,
}

/// An entry of SPDX's `packages`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Element<'a> {
    #[serde(rename = "SPDXID", default)]
    id: String,
    name: Option<String>,
    version_info: Option<String>,
    primary_package_purpose: Option<String>,
    package_file_name: Option<String>,
    source_info: Option<String>,
    #[serde(borrow)]
    description: Lazy<'a>,
    supplier: Lazy<'a>,
    license_declared: Lazy<'a>,
    checksums: Lazy<'a>,
    external_refs: Lazy<'a>,
    annotations: Lazy<'a>,
    attribution_texts: Lazy<'a>,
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

pub fn read(text: &str) -> Result<Listing, Error> {
    let document: Document<'_> = serde_json::from_str(text)?;
    let creators = detail::<Creation<'_>>(document.creation_info).and_then(|it| it.creators);
    let tool = |creator: String| Some(creator.strip_prefix("Tool:")?.trim().to_lowercase());
    let mut listing = Listing { tools: details(creators, MAX_DETAILS, tool), ..Listing::default() };
    let license =
        |it: License| Some((it.id, known(it.name).filter(|name| name.len() <= MAX_FIELD_BYTES)?));
    let licenses = details(document.has_extracted_licensing_infos, MAX_PACKAGES, license);
    let licenses = licenses.into_iter().collect();
    let described = described(&document);

    for_each(document.packages, |item| {
        let Ok(element) = parse::<Element<'_>>(item) else {
            listing.unchecked.add("an entry is malformed");
            return Ok(());
        };
        let purpose = purpose(&element);
        let component = component(element, &purpose, &licenses);
        // A document may also describe each of its packages.
        if described.contains(&component.reference)
            && (described.len() == 1 || component.role == Role::Other)
        {
            listing.subject = component.clone();
            if component.role == Role::Package && !component.is_software(&purpose) {
                return Ok(());
            }
        }
        listing.add(component)
    })?;
    relate(&document, &mut listing)?;
    Ok(listing)
}

fn described(document: &Document<'_>) -> HashSet<String> {
    let related =
        details(document.relationships, MAX_PACKAGES, |it: Relationship| match &*it.kind {
            "DESCRIBES" => Some(it.to),
            "DESCRIBED_BY" => Some(it.from),
            _ => None,
        });
    details(document.describes, MAX_PACKAGES, Some).into_iter().chain(related).collect()
}

fn relate(document: &Document<'_>, listing: &mut Listing) -> Result<(), Error> {
    let Listing { packages: all, subject, is_incomplete, .. } = listing;
    let positions: HashMap<_, _> = all.iter().map(|it| it.reference.clone()).zip(0..).collect();
    // Maps a file's id to the packages that have no location and contain that file first.
    let (mut first_files, mut has_file) = (HashMap::<_, Vec<usize>>::new(), vec![false; all.len()]);
    for_each(document.relationships, |item| {
        let Relationship { from, kind, to, comment } = parse(item)?;
        let (from, kind, to) = match kind.as_str() {
            "CONTAINED_BY" => (to, "CONTAINS", from),
            "DEPENDENCY_OF" => (to, "DEPENDS_ON", from),
            "GENERATES" => (to, "GENERATED_FROM", from),
            // Syft says in this way that a package's files belong to another package.
            "OTHER" if comment.is_some_and(|it| it.starts_with("ownership-by-file-overlap")) => {
                (from, "CONTAINS", to)
            }
            kind => (from, kind, to),
        };
        let is_unlisted = to == "NOASSERTION" || to.starts_with("DocumentRef-");
        match (kind, positions.get(&from).copied(), positions.get(&to).copied()) {
            ("CONTAINS" | "DEPENDS_ON" | "DESCRIBES", ..) if is_unlisted => *is_incomplete = true,
            ("DEPENDS_ON", Some(package), Some(_)) if all[package].requires.len() < MAX_DETAILS => {
                all[package].requires.push(to);
            }
            ("GENERATED_FROM", Some(package), Some(source)) => {
                let (name, version) = (all[source].name.clone(), all[source].version.clone());
                all[package].source = Some(SourcePackage { name, version }.into());
            }
            ("CONTAINS", Some(_), Some(held)) if from != subject.reference => {
                all[held].parent = Some(from.into());
            }
            ("CONTAINS", Some(at), None) if all[at].location.is_none() && !has_file[at] => {
                has_file[at] = true;
                first_files.entry(to).or_default().push(at);
            }
            _ => {}
        }
        Ok(())
    })?;
    for_each(document.files.filter(|_| !first_files.is_empty()), |item| {
        if let Some(File { id, name }) =
            detail(Some(item)).filter(|it: &File| it.name.len() <= MAX_PATH_BYTES)
        {
            for at in first_files.remove(&id).unwrap_or_default() {
                all[at].location = Some(name.clone());
            }
        }
        Ok(())
    })
}

fn purpose(element: &Element<'_>) -> String {
    let in_id = || {
        let known = KINDS_IN_IDS.iter().find(|(start, _)| element.id.starts_with(start));
        known.map_or("", |(_, kind)| kind).to_owned()
    };
    known(element.primary_package_purpose.clone()).unwrap_or_else(in_id)
}

fn component(element: Element<'_>, purpose: &str, licenses: &HashMap<String, String>) -> Component {
    let reference = |kind: &str| {
        let pick = |it: Reference| it.kind.ends_with(kind).then_some(it.locator);
        details(element.external_refs, 1, pick).pop()
    };
    let mut properties =
        details(element.annotations, usize::MAX, |it: Annotation| property(&it.comment));
    properties.extend(details(element.attribution_texts, usize::MAX, |it: String| property(&it)));

    let source_info = element.source_info.unwrap_or_default();
    let (label, rest) = source_info.split_once(": ").unwrap_or_default();
    if label == "built package from" {
        let names = ["aquasecurity:trivy:SrcName", "aquasecurity:trivy:SrcVersion"];
        let values = rest.split_whitespace().map(str::to_owned);
        properties.extend(names.map(str::to_owned).into_iter().zip(values));
    }
    let is_path = label.starts_with("acquired package info") || label == "package found in";
    let path = rest.split(", ").next().filter(|_| is_path).map(str::to_owned);

    let (version, purl) = (known(element.version_info), reference("purl"));
    let hash = first::<Checksum>(element.checksums);
    let role = Role::of(purpose, purl.as_deref(), version.is_some());
    Component {
        reference: element.id,
        role,
        name: element.name.unwrap_or_default(),
        version,
        description: detail(element.description.filter(|_| role == Role::Distribution)),
        purl,
        location: element.package_file_name.or(path),
        licenses: known(detail(element.license_declared))
            .map(|it| terms(&it, licenses))
            .unwrap_or_default(),
        supplier: known(detail(element.supplier)).map(|it| supplier(&it)),
        cpe: reference("cpe23Type"),
        checksum: hash.map(|it| checksum(&it.algorithm, &it.digits)),
        properties,
        ..Component::default()
    }
}

/// Parses a comment as a property. Ours are `NAME=VALUE`, and Trivy's are `Name: VALUE` without the
/// prefix that they have in CycloneDX.
fn property(comment: &str) -> Option<(String, String)> {
    if comment.starts_with("layerprint:") {
        return comment.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    }
    let (name, value) = comment.split_once(": ")?;
    Some((format!("aquasecurity:trivy:{name}"), value.to_owned()))
        .filter(|(it, _)| is_wanted_property(it))
}

/// Splits an expression at `AND` and replaces each `LicenseRef` with its name. An expression with
/// `OR` or parentheses is kept whole.
fn terms(expression: &str, licenses: &HashMap<String, String>) -> Vec<String> {
    if expression.contains('(') || expression.contains(" OR ") {
        return vec![expression.to_owned()];
    }
    let term = |term: &str| licenses.get(term).map_or(term, String::as_str).to_owned();
    expression.split(" AND ").take(MAX_DETAILS).map(term).collect()
}

/// Turns `Organization: Name (address)` into `Name <address>`.
fn supplier(actor: &str) -> String {
    let actor = actor.split_once(": ").map_or(actor, |(_, rest)| rest);
    match actor.strip_suffix(')').and_then(|it| it.rsplit_once(" (")) {
        Some((name, address)) if address.contains('@') => format!("{name} <{address}>"),
        _ => actor.to_owned(),
    }
}
