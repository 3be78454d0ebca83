//! What the standards have no field for. CycloneDX carries it as properties, SPDX as annotations.

use serde::Serialize;

use super::Document;
use crate::package::Os;
use crate::sbom::{Package, Sbom};

#[derive(Debug, Serialize)]
pub struct Fact {
    pub name: String,
    pub value: String,
}

#[derive(Default)]
struct Facts(Vec<Fact>);

impl Facts {
    fn add(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) {
        let name = format!("layerprint:{name}");
        let facts = values.into_iter().map(|v| Fact { name: name.clone(), value: v.to_string() });
        self.0.extend(facts);
    }
}

pub fn of_package(package: &Package, sbom: &Sbom) -> Vec<Fact> {
    let source = package.source.as_ref();
    let mut facts = Facts::default();
    facts.add("evidence", [package.evidence]);
    facts.add("layer:index", [package.layer]);
    facts.add("layer:digest", sbom.image.layers.get(package.layer as usize));
    facts.add("source:name", source.map(|source| &source.name));
    facts.add("source:version", source.and_then(|source| source.version.as_ref()));
    facts.add("ownedByOs", package.owned_by_os.then_some(true));
    facts.add("claimedVersion", &package.claimed_version);
    facts.add("closestVersion", &package.closest_versions);
    facts.add("modifiedFile", &package.modified_files);
    facts.0
}

pub fn of_image(document: &Document<'_>) -> Vec<Fact> {
    let Sbom { image, problems, coverage, .. } = document.sbom;
    let summary = document.assessment.map(|assessment| &assessment.summary);
    let mut facts = Facts::default();
    facts.add("platform", &image.platform);
    facts.add("layer:digest", &image.layers);
    facts.add("complete", [problems.is_empty()]);
    facts.add("problem", problems.iter().map(|it| format!("{}: {}", it.path, it.cause)));
    facts.add("coverage:files", [coverage.files]);
    facts.add("coverage:unaccountedFiles", [coverage.unaccounted_files]);
    facts.add("coverage:unrecognized", coverage.unrecognized.iter().map(|folder| &folder.path));
    facts.add("advisories:state", summary.map(|summary| summary.state));
    facts.add("advisories:message", summary.and_then(|summary| summary.message.as_ref()));
    facts.0
}

/// Trivy drops the packages whose purl has another namespace than the distribution's name, so
/// `rhel` is called `redhat`. The two SUSE namespaces it works out from the id.
pub fn distribution<'a>(os: &'a Os, sbom: &'a Sbom) -> &'a str {
    let package = sbom.packages.iter().find(|package| package.ecosystem.is_os());
    let namespace = package.and_then(|it| it.purl.split_once('/')?.1.split_once('/'));
    match namespace {
        None | Some(("opensuse" | "suse", _)) => &os.id,
        Some((namespace, _)) => namespace,
    }
}

/// The hex digits of the image's manifest digest, if that is a SHA-256.
pub fn image_sha256(sbom: &Sbom) -> Option<&str> {
    let digits = sbom.image.digest.as_deref()?.strip_prefix("sha256:")?;
    (digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(digits)
}
