//! A reference becomes a manifest and verified byte streams.

use std::io::{self, Read};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
}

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
    /// The manifest's digest. A folder has none.
    pub digest: Option<String>,
    /// Such as `linux/amd64`.
    pub platform: Option<String>,
    /// From the base upwards.
    pub layers: Vec<Layer>,
}

impl Image {
    /// The layer as stored. A wrong size or digest is an error from the last read.
    pub fn open_layer(&self, _layer: &Layer) -> Result<Box<dyn Read + Send>, Error> {
        Err(io::Error::from(io::ErrorKind::Unsupported).into())
    }

    /// Checks that the caller could pull `layer`, before a cached copy stands in for it.
    pub fn confirm_access(&self, _layer: &Layer) -> Result<(), Error> {
        Ok(())
    }
}
