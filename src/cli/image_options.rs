//! The flags that say how to reach an image.

use crate::image::Image;

#[derive(clap::Args)]
pub struct ImageOptions {}

impl ImageOptions {
    /// `reference` is a registry reference, `oci:DIR`, `docker-archive:FILE` or `dir:PATH`.
    pub fn open(&self, reference: &str) -> anyhow::Result<Image> {
        anyhow::bail!("cannot open {reference}")
    }
}
