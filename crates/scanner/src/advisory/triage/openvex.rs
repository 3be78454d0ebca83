//! Reads OpenVEX documents, of version 0.2 and of the earlier ones that wrote names as strings.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::error::{Error, Malformed};
use super::image_pattern::ImagePattern;
use super::input::{parse_file, parse_time};
use super::package_pattern::PackagePattern;
use super::statement::{Product, Target};
use super::{Exception, Statement};
use crate::attestation::for_each_document;
use crate::inventory::PurlError;

const JUSTIFICATIONS: [&str; 5] = [
    "component_not_present",
    "vulnerable_code_not_present",
    "vulnerable_code_not_in_execute_path",
    "vulnerable_code_cannot_be_controlled_by_adversary",
    "inline_mitigations_already_exist",
];

#[derive(Deserialize)]
struct Document {
    timestamp: Option<String>,
    statements: Option<Vec<Written>>,
}

/// A statement as an OpenVEX document writes it.
#[derive(Deserialize)]
struct Written {
    vulnerability: Named<Vulnerability>,
    products: Option<Vec<Named<Component>>>,
    subcomponents: Option<Vec<Named<Component>>>,
    status: String,
    justification: Option<String>,
    impact_statement: Option<String>,
    status_notes: Option<String>,
    timestamp: Option<String>,
}

/// A plain name, as early OpenVEX wrote it, or an object, as version 0.2 does.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name, or an object that gives one")]
enum Named<T> {
    Plainly(String),
    Fully(T),
}

#[derive(Deserialize)]
struct Vulnerability {
    name: String,
    aliases: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Component {
    #[serde(rename = "@id")]
    id: Option<String>,
    identifiers: Option<BTreeMap<String, String>>,
    hashes: Option<BTreeMap<String, String>>,
    subcomponents: Option<Vec<Named<Component>>>,
}

/// Reads a document, or each one in a folder.
pub fn read_openvex(path: &Path) -> Result<Vec<Statement>, Error> {
    let read =
        |file: &Path| parse_file(file, |text| parse_openvex(text, &file.display().to_string()));
    if !path.is_dir() {
        return read(path);
    }
    let listed = path.read_dir().and_then(|entries| entries.map_ok(|it| it.path()).try_collect());
    let mut files: Vec<_> =
        listed.map_err(|it| Error::File { path: path.into(), cause: it.into() })?;
    // A mounted ConfigMap keeps its own bookkeeping in hidden entries.
    files.retain(|it| {
        it.is_file() && it.file_name().is_some_and(|it| !it.to_string_lossy().starts_with('.'))
    });
    files.iter().sorted().map(|file| read(file)).flatten_ok().collect()
}

/// Parses the OpenVEX documents in `text`. Each exception records `source` as its origin.
pub fn parse_openvex(text: &str, source: &str) -> Result<Vec<Statement>, Malformed> {
    let mut documents = Vec::new();
    for_each_document(text, |text, subject| {
        match serde_json::from_str(text)? {
            Document { timestamp, statements: Some(all) } => documents.push((timestamp, all)),
            // An image's other attestations, such as its SBOM, are printed with its VEX.
            _ if subject.is_some() => {}
            _ => return Err(serde::de::Error::missing_field("statements")),
        }
        Ok(())
    })
    .map_err(|error: serde_json::Error| {
        Malformed(format!("it is not an OpenVEX document: {error}"))
    })?;
    if documents.is_empty() {
        return Err(Malformed("it is not an OpenVEX document, and holds none".into()));
    }
    let mut all = Vec::new();
    for (timestamp, statements) in documents {
        for (number, written) in (1..).zip(statements) {
            let statement = written.into_statement(timestamp.as_deref(), source);
            all.push(statement.map_err(|it| Malformed(format!("statement {number}: {it}")))?);
        }
    }
    Ok(all)
}

impl Written {
    fn into_statement(self, issued: Option<&str>, source: &str) -> Result<Statement, Malformed> {
        // `last_updated` is ignored, because it also changes when only the wording does.
        let time = self.timestamp.as_deref().or(issued);
        let (time, exception) = (time.map(parse_time).transpose()?, self.exception(source)?);
        let products = self.products.filter(|products| !products.is_empty());
        let products = products.ok_or_else(|| Malformed("it names no product".into()))?;
        let shared = self.subcomponents.unwrap_or_default();
        let targets = products.iter().filter_map(|product| target(product, &shared).transpose());
        let ids = match self.vulnerability {
            Named::Plainly(name) => vec![name],
            Named::Fully(Vulnerability { name, aliases }) => {
                [vec![name], aliases.unwrap_or_default()].concat()
            }
        };
        let ids = ids.iter().map(|id| id.trim().to_owned()).collect();
        Ok(Statement { ids, targets: targets.collect::<Result<_, _>>()?, time, exception })
    }

    fn exception(&self, source: &str) -> Result<Option<Exception>, Malformed> {
        let status = self.status.trim().to_lowercase();
        match status.as_str() {
            "not_affected" | "fixed" => {}
            "affected" | "under_investigation" => return Ok(None),
            _ => {
                let known = "not_affected, fixed, affected or under_investigation";
                return Err(Malformed(format!("its status is {status:?}, not {known}")));
            }
        }
        let justification = self.justification.as_ref().map(|it| it.trim().to_lowercase());
        let words = [&self.impact_statement, &self.status_notes].into_iter().flatten();
        let reason = words.map(|it| it.trim().to_owned()).find(|it| !it.is_empty());
        let label = || justification.as_ref().unwrap_or(&status).replace('_', " ");
        Ok(Some(Exception {
            reason: reason.unwrap_or_else(label),
            justification: justification.filter(|it| JUSTIFICATIONS.contains(&it.as_str())),
            status,
            source: source.into(),
            expires: None,
        }))
    }
}

/// Returns `None` if no scan could find the product or its subcomponents, because a target with an
/// empty list would match everything.
fn target(
    product: &Named<Component>,
    shared: &[Named<Component>],
) -> Result<Option<Target>, Malformed> {
    let products = product.products()?;
    let own = match product {
        Named::Fully(Component { subcomponents: Some(own), .. }) => own.as_slice(),
        _ => &[],
    };
    let mut packages = Vec::new();
    for subcomponent in own.iter().chain(shared) {
        packages.extend(subcomponent.products()?.into_iter().filter_map(|product| match product {
            Product::Package(pattern) => Some(pattern),
            Product::Image(_) => None,
        }));
    }
    let is_findable =
        !products.is_empty() && (!packages.is_empty() || own.len() + shared.len() == 0);
    Ok(is_findable.then_some(Target { products, packages, paths: Vec::new() }))
}

impl Named<Component> {
    /// The `@id` may be a link or a nickname, so it is used only if no identifier names a product.
    fn products(&self) -> Result<Vec<Product>, Malformed> {
        let component = match self {
            Self::Plainly(id) => return Ok(Vec::from_iter(product(id)?)),
            Self::Fully(component) => component,
        };
        let identifiers = component.identifiers.iter().flat_map(BTreeMap::values);
        let mut products: Vec<_> =
            identifiers.filter_map(|id| product(id).transpose()).collect::<Result<_, _>>()?;
        if let Some(id) = component.id.as_ref().filter(|_| products.is_empty()) {
            products.extend(product(id)?);
        }
        let hash = component.hashes.as_ref().and_then(|hashes| hashes.get("sha-256"));
        let digest = hash.and_then(|hex| ImagePattern::digest(&format!("sha256:{hex}")).ok());
        products.extend(digest.map(Product::Image));
        Ok(products)
    }
}

fn product(id: &str) -> Result<Option<Product>, Malformed> {
    let id = id.trim();
    let invalid = |cause: String| Malformed(format!("{id:?}: {cause}"));
    if id.starts_with("pkg:oci/") || id.starts_with("pkg:docker/") {
        return ImagePattern::parse(id).map(Product::Image).map(Some).map_err(invalid);
    }
    match PackagePattern::parse(id) {
        Ok(PackagePattern::Name(_)) => Ok(ImagePattern::parse(id).ok().map(Product::Image)),
        Ok(pattern) => Ok(Some(Product::Package(pattern))),
        Err(PurlError::UnknownType(_)) => Ok(None),
        Err(error) => Err(invalid(error.to_string())),
    }
}
