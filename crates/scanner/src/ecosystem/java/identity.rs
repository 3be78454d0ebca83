//! Works out which of an archive's POMs is its own, and which were merged into it.

use itertools::Itertools;

use super::classes::Digest;
use super::manifest::Manifest;
use super::without_pom::{self, split_stem};
use crate::declared::{Claim, assignment};
use crate::inventory::Ecosystem;

/// What one `META-INF/maven/GROUP/ARTIFACT` folder says.
pub struct Artifact {
    id: String,
    pub claim: Claim,
}

impl Artifact {
    pub fn from_pom(properties: &str, pom: &str) -> Option<Self> {
        let [group, id, version] =
            ["groupId", "artifactId", "version"].map(|key| assignment(properties, key));
        let names = |tag| elements(pom, tag).filter_map(|inside| elements(inside, "name").next());
        let name = format!("{}:{}", group?, id?);
        let claim = Claim::new(Ecosystem::Maven, &name, version.unwrap_or_default())
            .licensed(names("license"))
            .supplied_by(names("organization").find(|name| !name.contains("${")));
        Some(Self { id: id?.to_owned(), claim })
    }
}

/// The archive itself, and the artifacts that were merged into it. `stem` is the file's name
/// without its extension.
pub fn identify(
    stem: &str,
    manifest: &Manifest,
    classes: &Digest,
    artifacts: Vec<Artifact>,
) -> (Claim, Vec<Claim>) {
    // A war may have its POM a second time, among its classes.
    let artifacts = artifacts.into_iter().unique_by(|artifact| artifact.claim.release.purl());
    let mut artifacts: Vec<_> = artifacts.collect();
    let mut own = match own_artifact(stem, manifest, &artifacts) {
        Some(position) => artifacts.remove(position).claim,
        // The manifest may be that of a merged artifact.
        None if artifacts.iter().any(|artifact| is_described(artifact, manifest)) => {
            without_pom::identify(stem, &Manifest::default(), classes)
        }
        None => without_pom::identify(stem, manifest, classes),
    };
    if own.release.licenses.is_empty() {
        own = own.licensed(manifest.get("Bundle-License"));
    }
    if own.details.supplier.is_none() {
        own = own.supplied_by(manifest.vendor());
    }
    (own, artifacts.into_iter().map(|artifact| artifact.claim).collect())
}

fn own_artifact(stem: &str, manifest: &Manifest, artifacts: &[Artifact]) -> Option<usize> {
    let (name, version) = split_stem(stem);
    let starts_stem = |artifact: &Artifact| {
        let version = artifact.claim.release.version.as_deref().unwrap_or_default();
        stem.starts_with(&format!("{}-{version}", artifact.id))
    };
    // Images often rename an archive to `app.jar`.
    let is_renamed = |only: &Artifact| {
        version.is_none()
            || only.claim.release.version.as_deref() == version
            || is_described(only, manifest)
    };
    let named = artifacts.iter().position(|artifact| artifact.id == name);
    named
        .or_else(|| artifacts.iter().position(starts_stem))
        .or(matches!(artifacts, [only] if is_renamed(only)).then_some(0))
}

fn is_described(artifact: &Artifact, manifest: &Manifest) -> bool {
    let version = artifact.claim.release.version.as_deref();
    version.is_some() && manifest.stated_version().is_some() && manifest.version(version) == version
}

/// The text inside each `<tag>` element.
fn elements<'a>(xml: &'a str, tag: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (open, close, mut rest) = (format!("<{tag}>"), format!("</{tag}>"), xml);
    std::iter::from_fn(move || {
        let (inside, later) = rest.split_once(&open)?.1.split_once(&close)?;
        rest = later;
        Some(inside)
    })
}
