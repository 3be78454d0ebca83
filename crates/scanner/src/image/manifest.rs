//! The parts of manifests, indexes and configs that a scan needs.
//!
//! Only the named fields are kept, so that a document costs little more than its own size.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::error::excerpt;
use super::{Error, Platform, Store, digest};
use crate::text::without_bom;

/// Registries accept no larger manifest, and Podman reads no larger config.
pub(super) const MAX_DOCUMENT_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: String,
    pub size: u64,
    pub platform: Option<Platform>,
    annotations: Option<BTreeMap<String, String>>,
}

impl Descriptor {
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    pub fn is_attestation(&self) -> bool {
        self.platform.as_ref().is_some_and(Platform::is_unknown)
            || self.annotation("vnd.docker.reference.type") == Some("attestation-manifest")
    }
}

#[derive(Debug)]
pub(super) struct Manifest {
    pub artifact_type: Option<String>,
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
}

/// The `rootfs` section of an image's config.
#[derive(Deserialize)]
pub(super) struct RootFs {
    /// These are the digests of the uncompressed layers, from the base upwards.
    pub diff_ids: Option<Vec<String>>,
}

/// What a registry serves as a manifest: an index of manifests, or a single one.
#[derive(Debug)]
pub(super) enum Document {
    Index(Vec<Descriptor>),
    Manifest(Box<Manifest>),
}

impl Document {
    /// Tells an index from a manifest by the fields, since `mediaType` is optional. Every digest in
    /// the result is valid.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Fields {
            schema_version: Option<u32>,
            artifact_type: Option<String>,
            manifests: Option<Vec<Descriptor>>,
            config: Option<Descriptor>,
            layers: Option<Vec<Descriptor>>,
        }
        let invalid = |cause: &str| Error::Invalid { what: "manifest", cause: cause.into() };
        let Fields { schema_version, artifact_type, manifests, config, layers } =
            parse_json("manifest", bytes)?;
        if schema_version == Some(1) {
            return Err(Error::Schema1);
        }
        let mut descriptors = manifests.iter().chain(&layers).flatten().chain(&config);
        if !descriptors.all(|descriptor| digest::is_valid(&descriptor.digest)) {
            return Err(invalid("it holds a malformed digest"));
        }
        match (manifests, config) {
            (Some(entries), None) => Ok(Self::Index(entries)),
            (None, Some(config)) => {
                let layers = layers.unwrap_or_default();
                Ok(Self::Manifest(Box::new(Manifest { artifact_type, config, layers })))
            }
            // A document that is both could show a runtime one image and a scanner another.
            _ => Err(invalid("it needs either a config or a list of manifests")),
        }
    }
}

impl Manifest {
    /// Returns the artifact type, which older tools put in the config's media type.
    pub fn kind(&self) -> String {
        excerpt(self.artifact_type.as_ref().unwrap_or(&self.config.media_type))
    }

    pub fn is_image(&self) -> bool {
        matches!(
            self.config.media_type.as_str(),
            "application/vnd.oci.image.config.v1+json"
                | "application/vnd.docker.container.image.v1+json"
                | "application/octet-stream"
                | ""
        )
    }
}

/// Reads a small blob whole.
pub(super) fn read_document(
    store: &(impl Store + ?Sized),
    what: &str,
    digest: &str,
    size: u64,
) -> Result<Vec<u8>, Error> {
    if size > MAX_DOCUMENT_BYTES {
        return Err(Error::over_bytes(format!("the {what}"), MAX_DOCUMENT_BYTES));
    }
    let mut bytes = Vec::new();
    store.blob(digest, size)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Parses JSON and replaces serde's error messages, which quote input that must not reach a log.
pub(super) fn parse_json<T: DeserializeOwned>(
    what: &'static str,
    bytes: &[u8],
) -> Result<T, Error> {
    serde_json::from_slice(without_bom(bytes)).map_err(|error| {
        let fault = if error.is_data() { "a missing or mistyped field" } else { "malformed JSON" };
        let cause = format!("{fault} at line {}, column {}", error.line(), error.column());
        Error::Invalid { what, cause }
    })
}
