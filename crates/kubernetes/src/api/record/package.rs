//! A package, as a report lists it.

use layerprint_scanner::inventory::{self, Ecosystem};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// One package at one place in the image.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    /// Identifies this package within its SBOM.
    pub id: String,
    /// The name as its ecosystem writes it.
    pub name: String,
    /// The installed version. Absent if the files do not settle it; see `closestVersions`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The kind of package, as a purl type.
    #[schemars(schema_with = "purl_types")]
    pub ecosystem: Ecosystem,
    /// The package URL.
    pub purl: String,
    /// How the package was identified. Verified: metadata and files agree. Declared: metadata
    /// alone. Fingerprint: files alone. Inferred: what its own files state, without metadata or
    /// a learned release. Modified: its files differ from the release that the
    /// metadata names. Conflict: its files are another release than the metadata claims.
    pub evidence: Evidence,
    /// The absolute path of its metadata, or of its files if it has none.
    pub location: String,
    /// The position, counting from 0 at the base, of the layer that brought it.
    pub layer: u32,
    /// The source package that it was built from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourcePackage>,
    /// Its licences, where a report lists them here and not in `details`. `layerprint export`
    /// gives them either way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub licenses: Vec<String>,
    /// The id of the package that contains this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Whether it lies inside an operating system's package, whose advisories then apply instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub owned_by_os: bool,
    /// For a Conflict, the version that the metadata claims.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claimed_version: Option<String>,
    /// For a package without a version, the learned releases that its files are closest to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closest_versions: Vec<String>,
    /// For a Modified package, some of the files that differ. For another, native code that is not
    /// the build that its record lists, which may only have been stripped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modified_files: Vec<String>,
    /// Whether its name or version is a guess, so that its findings are only possible ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
    /// Whether it is a deb, rpm or apk that the image's distribution did not build.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub third_party: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum Evidence {
    Verified,
    Declared,
    Fingerprint,
    Inferred,
    Modified,
    Conflict,
}

/// The source package that a binary package was built from, which is what advisories name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourcePackage {
    /// The source package's name.
    pub name: String,
    /// Its version, where that differs from the binary package's.
    #[serde(default)]
    pub version: Option<String>,
}

/// The purl specification fixes these names, so [`Ecosystem`] needs no published twin.
fn purl_types(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string"})
}

convert! {
    struct Package <=> inventory::Package {
        id, name, version, ecosystem, purl, location, layer, licenses, parent, owned_by_os,
        claimed_version, closest_versions, modified_files, guessed, third_party
    }
    converted { evidence }
    optional { source }
    unpublished { supplier: None, cpe: None, checksum: None, depends_on: Vec::new() }
}
convert! {
    enum Evidence <=> inventory::Evidence {
        Verified, Declared, Fingerprint, Inferred, Modified, Conflict
    }
}
convert! { struct SourcePackage <=> inventory::SourcePackage { name, version } }
