//! The components of a CycloneDX document, nested ones included.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Error;
use super::component::{Component, MAX_DETAILS, Role, checksum, is_wanted_property, known};
use super::json::{Lazy, detail, details, first, for_each, parse};
use super::listing::Listing;
use crate::declared::limits::MAX_FIELD_BYTES;

/// Real components nest a few deep, and each level is one more pass over the text inside it.
const MAX_DEPTH: usize = 16;

#[derive(Deserialize)]
struct Bom<'a> {
    #[serde(borrow)]
    metadata: Option<Metadata<'a>>,
    components: Lazy<'a>,
    dependencies: Lazy<'a>,
    compositions: Lazy<'a>,
}

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    component: Option<RawComponent<'a>>,
    tools: Lazy<'a>,
}

/// A component as CycloneDX writes it.
#[derive(Deserialize)]
struct RawComponent<'a> {
    #[serde(rename = "bom-ref")]
    reference: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    name: Option<String>,
    version: Option<String>,
    purl: Option<String>,
    #[serde(borrow)]
    description: Lazy<'a>,
    cpe: Lazy<'a>,
    publisher: Lazy<'a>,
    supplier: Lazy<'a>,
    licenses: Lazy<'a>,
    hashes: Lazy<'a>,
    evidence: Lazy<'a>,
    properties: Lazy<'a>,
    components: Lazy<'a>,
}

/// The fields that are read of a tool, a supplier, a licence and the other small objects.
#[derive(Deserialize)]
struct Detail<'a> {
    name: Option<String>,
    value: Option<String>,
    id: Option<String>,
    expression: Option<String>,
    email: Option<String>,
    location: Option<String>,
    alg: Option<String>,
    content: Option<String>,
    #[serde(borrow)]
    license: Lazy<'a>,
    contact: Lazy<'a>,
    occurrences: Lazy<'a>,
    components: Lazy<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dependency<'a> {
    #[serde(rename = "ref")]
    reference: String,
    #[serde(borrow)]
    depends_on: Lazy<'a>,
}

#[derive(Deserialize)]
struct Composition<'a> {
    aggregate: String,
    #[serde(borrow)]
    assemblies: Lazy<'a>,
    dependencies: Lazy<'a>,
    vulnerabilities: Lazy<'a>,
}

pub fn read(text: &str) -> Result<Listing, Error> {
    let bom: Bom<'_> = serde_json::from_str(text)?;
    let Metadata { component: subject, tools } = bom.metadata.unwrap_or_default();
    // Before version 1.5, `tools` is the list itself.
    let tools = detail::<Detail<'_>>(tools).and_then(|it| it.components).or(tools);
    let tools = details(tools, MAX_DETAILS, |it: Detail<'_>| Some(it.name?.to_lowercase()));
    let mut listing = Listing { tools, ..Listing::default() };
    if let Some(subject) = subject {
        let (kind, parts) = (subject.kind.clone().unwrap_or_default(), subject.components);
        listing.subject = component(subject, None);
        if listing.subject.is_software(&kind) || listing.subject.role == Role::Distribution {
            listing.add(listing.subject.clone())?;
        }
        for_each(parts, |part| add(part, None, 0, &mut listing))?;
    }
    for_each(bom.components, |item| add(item, None, 0, &mut listing))?;

    for_each(bom.compositions, |item| {
        let it: Composition<'_> = parse(item)?;
        let is_of_components =
            it.vulnerabilities.is_none() || it.assemblies.or(it.dependencies).is_some();
        listing.is_incomplete |=
            is_of_components && it.aggregate.to_lowercase().starts_with("incomplete");
        Ok(())
    })?;
    let packages = listing.packages.iter_mut();
    let mut requires: HashMap<_, _> =
        packages.map(|it| (it.reference.as_str(), &mut it.requires)).collect();
    for_each(bom.dependencies, |item| {
        if let Some(Dependency { reference, depends_on }) = detail(Some(item))
            && let Some(requires) = requires.get_mut(reference.as_str())
        {
            **requires = details(depends_on, MAX_DETAILS, Some);
        }
        Ok(())
    })?;
    Ok(listing)
}

fn add(
    item: &RawValue,
    parent: Option<&Rc<str>>,
    depth: usize,
    listing: &mut Listing,
) -> Result<(), Error> {
    let raw = parse::<RawComponent<'_>>(item).ok().filter(|_| depth <= MAX_DEPTH);
    let Some(raw) = raw else {
        listing.unchecked.add("an entry is malformed or nested too deeply");
        return Ok(());
    };
    let (parts, kind) = (raw.components, raw.kind.clone().unwrap_or_default());
    let mut component = component(raw, parent);
    // Trivy groups packages under an application for each lock file or program.
    let is_group = parts.is_some() || component.get(&["aquasecurity:trivy:Type"]).is_some();
    if matches!(&*kind, "application" | "container" | "firmware") && !is_group {
        component.role = Role::Package;
    }
    // Each nested component looks up its parent by this reference, so its length is limited.
    let reference = Some(&*component.reference).filter(|it| it.len() <= MAX_FIELD_BYTES);
    let reference = parts.and(reference).map(Rc::from);
    listing.add(component)?;
    for_each(parts, |part| add(part, reference.as_ref(), depth + 1, listing))
}

fn component(raw: RawComponent<'_>, parent: Option<&Rc<str>>) -> Component {
    let license = |choice: Detail<'_>| {
        let license = || detail::<Detail<'_>>(choice.license).and_then(|it| it.id.or(it.name));
        known(choice.expression.or_else(license))
    };
    let supplier = detail::<Detail<'_>>(raw.supplier).and_then(|supplier| {
        let (name, contact) = (supplier.name?, first::<Detail<'_>>(supplier.contact));
        let address = contact.and_then(|contact| contact.email);
        Some(address.map_or_else(|| name.clone(), |address| format!("{name} <{address}>")))
    });
    let property = |it: Detail<'_>| it.name.filter(|name| is_wanted_property(name)).zip(it.value);
    let occurrences = detail::<Detail<'_>>(raw.evidence).and_then(|it| it.occurrences);
    let (version, purl) = (known(raw.version), known(raw.purl));
    let kind = raw.kind.unwrap_or_default();
    Component {
        reference: raw.reference.unwrap_or_default(),
        role: Role::of(&kind, purl.as_deref(), version.is_some() && kind != "file"),
        name: raw.name.unwrap_or_default(),
        version,
        description: detail(raw.description.filter(|_| kind == "operating-system")),
        purl,
        location: first::<Detail<'_>>(occurrences).and_then(|it| it.location),
        licenses: details(raw.licenses, MAX_DETAILS, license),
        supplier: known(supplier.or_else(|| detail(raw.publisher))),
        cpe: detail(raw.cpe),
        checksum: first::<Detail<'_>>(raw.hashes)
            .and_then(|it| Some(checksum(&it.alg?, &it.content?))),
        properties: details(raw.properties, usize::MAX, property),
        parent: parent.cloned(),
        ..Component::default()
    }
}
