//! Reads the servers and runtimes that Bitnami's images record under `/opt/bitnami`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, extension,
    prefix_before,
};
use crate::ecosystem::version::without_revision;
use crate::inventory::{Ecosystem, Release};
use crate::layer::{Node, split_path};

const HOME: &str = "opt/bitnami";
/// Older images list all components in this file. Newer ones have an SPDX document for each.
const COMPONENTS: &str = ".bitnami_components.json";
const DOCUMENT_PREFIX: &str = ".spdx-";

pub struct Bitnami;

/// One entry of `.bitnami_components.json`.
#[derive(Deserialize)]
struct Component {
    version: String,
    arch: Option<String>,
    distro: Option<String>,
}

/// One component's SPDX document.
#[derive(Deserialize)]
struct Document {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Package {
    license_declared: Option<String>,
    #[serde(default)]
    external_refs: Vec<Reference>,
}

/// An SPDX package's external reference, such as a purl or a CPE.
#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "referenceLocator")]
    locator: String,
}

impl Reader for Bitnami {
    fn wants(&self, path: &str) -> bool {
        let (folder, name) = split_path(path);
        if name == COMPONENTS {
            return prefix_before(folder, HOME).is_some();
        }
        documented_name(name).is_some() && folder.contains(HOME)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let Some(subject) = documented_name(split_path(source.file.path).1) else {
            for (name, component) in source.json::<BTreeMap<String, Component>>()? {
                let claim = claim(&name, &component.version)
                    .qualified("arch", component.arch.as_deref())
                    .qualified("distro", component.distro.as_deref());
                parsed.claim_or_note(|| Ok(claim));
            }
            return Ok(());
        };
        // The document's jars and modules are found by their own readers.
        let mut claims: Vec<_> =
            source.json::<Document>()?.packages.iter().filter_map(Package::claim).collect();
        claims.sort_by_key(|claim| claim.release.name != subject);
        claims.into_iter().try_for_each(|claim| parsed.claim(claim).map(drop))
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let home = file.path.find(HOME).map(|start| &file.path[..start + HOME.len()]);
        let Some(home) = home.and_then(|home| collector.tree.resolve(home)) else { return };
        for claim in parsed.claims {
            let folder = home.child(&claim.release.name).filter(|folder| folder.is_folder());
            let is_superseded = file.node.name() == COMPONENTS && folder.is_some_and(has_document);
            if !is_superseded {
                let files = folder.map(|folder| collector.below(folder, None)).unwrap_or_default();
                collector.install(file, claim, home, files);
            }
        }
    }
}

impl Package {
    fn claim(&self) -> Option<Claim> {
        let locators = || self.external_refs.iter().map(|reference| &reference.locator);
        let purl = locators().find(|locator| locator.starts_with("pkg:bitnami/"))?;
        let Release { name, version, qualifiers, .. } = purl.parse().ok()?;
        let license = self.license_declared.as_deref().filter(|&name| name != "NOASSERTION");
        let mut claim = claim(&name, &version.unwrap_or_default()).licensed(license);
        claim.release.qualifiers.extend(qualifiers);
        claim.details.cpe = locators().find(|locator| locator.starts_with("cpe:2.3:")).cloned();
        Some(claim)
    }
}

/// A recorded version ends in Bitnami's own revision, which version orders take for a pre-release.
fn claim(name: &str, recorded: &str) -> Claim {
    let version = without_revision(recorded);
    Claim::new(Ecosystem::Bitnami, name, version)
        .qualified("revision", recorded[version.len()..].strip_prefix('-'))
        .supplied_by(Some("Bitnami"))
}

/// Returns the component that an SPDX file describes, such as `redis` for `.spdx-redis.spdx`.
fn documented_name(file_name: &str) -> Option<&str> {
    let (name, _) = file_name.strip_prefix(DOCUMENT_PREFIX)?.rsplit_once('.')?;
    matches!(extension(file_name), "spdx" | "json").then_some(name)
}

fn has_document(folder: Node<'_>) -> bool {
    folder.children().any(|file| documented_name(file.name()) == Some(folder.name()))
}
