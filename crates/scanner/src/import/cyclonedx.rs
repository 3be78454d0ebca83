//! The components of a CycloneDX document, nested ones included.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::component::{Component, Role, checksum, known};

#[derive(Deserialize)]
struct Bom {
    metadata: Option<Metadata>,
    components: Option<Vec<Listed>>,
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
struct Metadata {
    component: Option<Listed>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    #[serde(rename = "bom-ref")]
    reference: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    version: Option<String>,
    description: Option<String>,
    purl: Option<String>,
    cpe: Option<String>,
    publisher: Option<String>,
    supplier: Value,
    licenses: Value,
    hashes: Value,
    evidence: Value,
    properties: Option<Vec<Property>>,
    components: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    #[serde(rename = "ref")]
    reference: String,
    depends_on: Option<Vec<String>>,
}

pub fn components(text: &str) -> serde_json::Result<Vec<Component>> {
    let Bom { metadata, components, dependencies } = serde_json::from_str(text)?;
    let mut all = Vec::new();
    if let Some(subject) = metadata.and_then(|metadata| metadata.component) {
        flatten(subject, None, &mut all);
        all[0].role = Role::Subject;
    }
    components.into_iter().flatten().for_each(|listed| flatten(listed, None, &mut all));

    let edges = dependencies.into_iter().flatten().map(|it| (it.reference, it.depends_on));
    let mut edges: HashMap<_, _> = edges.collect();
    for component in &mut all {
        component.requires = edges.remove(&component.reference).flatten().unwrap_or_default();
    }
    Ok(all)
}

fn flatten(listed: Listed, holder: Option<&str>, all: &mut Vec<Component>) {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let license = |choice: &Value| {
        let license = &choice["license"];
        [&choice["expression"], &license["id"], &license["name"]].into_iter().find_map(text)
    };
    let supplier = text(&listed.supplier["name"]).map(|name| {
        let address = text(&listed.supplier["contact"][0]["email"]);
        address.map_or_else(|| name.clone(), |address| format!("{name} <{address}>"))
    });
    let hash = listed.hashes[0]["alg"].as_str().zip(listed.hashes[0]["content"].as_str());
    let properties = listed.properties.into_iter().flatten();
    let (version, purl) = (known(listed.version), known(listed.purl));
    all.push(Component {
        reference: listed.reference.clone(),
        role: Role::of(
            &listed.kind,
            purl.is_some() || (version.is_some() && listed.kind != "file"),
        ),
        name: listed.name,
        version,
        description: listed.description,
        purl,
        location: text(&listed.evidence["occurrences"][0]["location"]),
        licenses: listed.licenses.as_array().into_iter().flatten().filter_map(license).collect(),
        supplier: known(supplier.or(listed.publisher)),
        cpe: listed.cpe,
        checksum: hash.map(|(algorithm, digits)| checksum(algorithm, digits)),
        properties: properties.filter_map(|it| Some((it.name, it.value?))).collect(),
        holder: holder.map(str::to_owned),
        requires: Vec::new(),
    });
    for inner in listed.components.into_iter().flatten() {
        flatten(inner, Some(&listed.reference), all);
    }
}
