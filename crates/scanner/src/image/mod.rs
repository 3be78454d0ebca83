//! A reference becomes a manifest and verified byte streams.
//!
//! Every source is a [`Store`] of blobs. Choosing the platform, checking the manifest and
//! verifying digests are written once above that, so that no source is trusted more than another.

pub mod artifact;
pub mod credentials;
mod digest;
mod docker_archive;
mod engine;
mod error;
mod files;
mod folder;
mod layout;
mod local;
mod manifest;
mod platform;
mod provenance;
mod registry;
mod resolve;

use std::fmt;
use std::io::Read;

pub use error::{Class, Error};
pub use local::{is_local, open_local};
pub use platform::Platform;
pub use registry::{Challenge, MirrorRule, Mirrors, Pull, Registries, Settings, parse_reference};

/// One layer of a manifest.
#[derive(Debug, Clone)]
pub struct Layer {
    pub digest: String,
    /// As stored, which is usually compressed.
    pub size: u64,
    /// Equal for two layers only if either may stand in for the other. `None` for a folder.
    pub cache_key: Option<String>,
}

/// One platform's image. Every method blocks.
#[derive(Debug)]
pub struct Image {
    /// What the user or the Pod called it.
    pub name: String,
    /// The references that a saved image was tagged with.
    pub tags: Vec<String>,
    /// The digest of this platform's manifest. A folder and a Docker archive have none.
    pub digest: Option<String>,
    /// What runtimes call the image's ID. A folder has none.
    pub config_digest: Option<String>,
    /// Such as `linux/amd64`.
    pub platform: Option<String>,
    /// From the base upwards.
    pub layers: Vec<Layer>,
    /// How many of them are the base image's, where the config tells.
    pub base_layers: Option<u32>,
    /// Its vendor or maintainer, by its labels.
    pub supplier: Option<String>,
    store: Box<dyn Store>,
}

impl Image {
    /// Keeps the names that are whole references, since a layout may record a tag alone.
    fn tagged<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        let is_whole = |name: &&str| name.contains([':', '/']) && parse_reference(name).is_ok();
        Self { tags: names.filter(is_whole).take(MAX_TAGS).map(Into::into).collect(), ..self }
    }

    /// Of all layers, as the manifest states them.
    pub fn stored_bytes(&self) -> u64 {
        self.layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add)
    }

    /// The layer as stored. A wrong size or digest is an error from the last read, and
    /// [`Error::from`] recovers any read's cause.
    pub fn open_layer(&self, layer: &Layer) -> Result<Stream, Error> {
        self.store.blob(&layer.digest, layer.size)
    }

    /// Checks that the caller could pull `layer`, before a cached copy stands in for it.
    pub fn confirm_access(&self, layer: &Layer) -> Result<(), Error> {
        self.store.confirm_access(&layer.digest, layer.size)
    }
}

/// An archive chooses its own tags, and every statement is compared with each.
const MAX_TAGS: usize = 64;

type Stream = Box<dyn Read + Send>;

/// Where an image's bytes are. Whatever it returns has been checked against the digest.
trait Store: fmt::Debug + Send + Sync {
    fn blob(&self, digest: &str, size: u64) -> Result<Stream, Error>;

    fn manifest(&self, digest: &str, size: u64) -> Result<Vec<u8>, Error> {
        manifest::read_document(self, "manifest", digest, size)
    }

    fn confirm_access(&self, digest: &str, size: u64) -> Result<(), Error> {
        self.blob(digest, size).map(drop)
    }

    /// Cached layers are shared only among stores of the same scope.
    fn cache_scope(&self) -> Option<&str> {
        None
    }
}
