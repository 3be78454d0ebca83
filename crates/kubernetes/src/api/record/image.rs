//! What a report says of an image as a whole.

use layerprint_scanner::inventory;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageSummary {
    pub name: String,
    pub digest: Option<String>,
    pub platform: Option<String>,
    /// Digests, from the base upwards.
    pub layers: Vec<String>,
    /// Who supplies the image, where its labels tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supplier: Option<String>,
    /// How many of the layers are the base image's, where the image tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_layers: Option<u32>,
}

/// The distribution that an image is built on, from its `os-release` file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Os {
    /// The distribution's id, such as `debian`.
    pub id: String,
    /// Its release, such as `12`. Rolling distributions have none.
    pub version: Option<String>,
    /// Its name for people, such as `Debian GNU/Linux 12 (bookworm)`.
    pub pretty_name: Option<String>,
    /// The first day without support, as `YYYY-MM-DD`, where `os-release` gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub support_end: Option<String>,
    /// The repositories that its packages come from, where they decide which advisories apply:
    /// Red Hat's content sets and CPEs, or Ubuntu Pro's services.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repositories: Vec<String>,
}

/// A file whose packages could not be read, which makes an inventory incomplete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// The file's absolute path in the image.
    pub path: String,
    /// What is wrong with it.
    pub cause: String,
}

/// How much of the image the packages account for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The number of regular files in the image.
    pub files: u32,
    /// The number of them that no package accounts for.
    pub unaccounted_files: u32,
    /// The largest folders that look like packages and were not recognised, and the bundles that
    /// hide a server's dependencies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecognized: Vec<UnrecognizedFolder>,
    /// The number of compiled programs and libraries that nothing names. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unidentified_programs: Option<u32>,
    /// The largest of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unidentified: Vec<UnidentifiedProgram>,
    /// The number of JavaScript bundles that may have more packages than are listed, if any do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partly_named_bundles: Option<u32>,
}

/// A compiled program or library that belongs to no package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnidentifiedProgram {
    /// Its absolute path.
    pub path: String,
    /// Its size.
    pub bytes: u64,
}

/// A folder that looks like a package, or a server's bundle.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnrecognizedFolder {
    /// Its absolute path.
    pub path: String,
    /// The number of files in it that no package accounts for. It is 0 for a bundle.
    pub files: u32,
}

convert! {
    struct ImageSummary <=> inventory::ImageSummary {
        name, digest, platform, layers, supplier, base_layers
    }
    unpublished { tags: Vec::new() }
}
convert! { struct Os <=> inventory::Os { id, version, pretty_name, support_end, repositories } }
convert! { struct Problem <=> inventory::Problem { path, cause } }
convert! {
    struct Coverage <=> inventory::Coverage {
        files, unaccounted_files, unidentified_programs, partly_named_bundles
    }
    lists { unrecognized, unidentified }
}
convert! { struct UnidentifiedProgram <=> inventory::UnidentifiedProgram { path, bytes } }
convert! { struct UnrecognizedFolder <=> inventory::UnrecognizedFolder { path, files } }
