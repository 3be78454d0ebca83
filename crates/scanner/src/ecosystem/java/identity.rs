//! Works out which of an archive's POMs is its own, and which were merged into it.

use itertools::Itertools;

use super::classes::Digest;
use super::file_name::{qualified_version, split_stem};
use super::manifest::Manifest;
use super::pom::Pom;
use super::without_pom;
use crate::declared::{Claim, assignment};
use crate::ecosystem::version::is_version;
use crate::inventory::Ecosystem;
use crate::layer::split_path;

/// The Maven artifact that one `META-INF/maven/GROUP/ARTIFACT` folder describes.
pub struct Artifact {
    id: String,
    pub claim: Claim,
}

impl Artifact {
    /// Parses the texts of the folder's `pom.properties` and `pom.xml`. Either may be empty.
    pub fn from_pom(folder: &str, properties: &str, xml: &str) -> Option<Self> {
        let pom = Pom::parse(xml);
        let stated = |key| {
            let property = assignment(properties, key).and_then(|it| pom.resolve(it));
            property.into_iter().chain(pom.get(key))
        };
        let (outer, id_folder) = split_path(folder);
        let (above, group_folder) = split_path(outer);
        // If the files give a coordinate only as a variable, the folder's name has its value.
        let coordinate = |key, folder: &str| {
            let is_mentioned = assignment(properties, key).is_some() || pom.has(key);
            let is_placed = is_mentioned && above.ends_with("META-INF/maven");
            let mut names = stated(key).chain(is_placed.then(|| folder.to_owned()));
            names.find(|name| !name.contains(['$', '@']))
        };
        let (group, id) =
            (coordinate("groupId", group_folder)?, coordinate("artifactId", id_folder)?);
        let version = stated("version").find(|it| is_version(it)).unwrap_or_default();
        let claim = Claim::new(Ecosystem::Maven, &format!("{group}:{id}"), &version)
            .licensed(pom.licenses.iter().map(String::as_str))
            .supplied_by(pom.get("organization.name").as_deref());
        Some(Self { id, claim })
    }

    /// The archive's name or manifest may give a fuller version than its POM does.
    fn into_own_claim(mut self, stem: &str, manifest: &Manifest) -> Claim {
        let better = match &self.claim.release.version {
            Some(version) => qualified_version(stem, &self.id, version),
            None => manifest.version(split_stem(stem).1),
        };
        if let Some(version) = better {
            self.claim.release.version = Some(version.to_owned());
        }
        self.claim
    }
}

/// Returns the archive's own claim, and those of the artifacts that were merged into it. `stem` is
/// the file's name without its extension.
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
        Some(position) => artifacts.remove(position).into_own_claim(stem, manifest),
        // The manifest may be that of a merged artifact.
        None if artifacts.iter().any(|artifact| has_manifest_version(artifact, manifest)) => {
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
        let version = artifact.claim.release.version.as_deref();
        version.is_some_and(|version| stem.starts_with(&format!("{}-{version}", artifact.id)))
    };
    // Images often rename an archive to `app.jar`.
    let is_renamed = |only: &Artifact| {
        version.is_none()
            || only.claim.release.version.as_deref() == version
            || has_manifest_version(only, manifest)
    };
    let named = artifacts.iter().position(|artifact| artifact.id == name);
    named
        .or_else(|| artifacts.iter().position(starts_stem))
        .or(matches!(artifacts, [only] if is_renamed(only)).then_some(0))
}

fn has_manifest_version(artifact: &Artifact, manifest: &Manifest) -> bool {
    let version = artifact.claim.release.version.as_deref();
    version.is_some() && manifest.stated_version().is_some() && manifest.version(version) == version
}
