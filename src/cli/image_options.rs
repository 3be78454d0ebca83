//! The flags that say how to reach an image.

use anyhow::Context;

use crate::image::{self, Image, Platform};

#[derive(clap::Args)]
pub struct ImageOptions {
    /// Which image of a multi-platform index [default: Linux on this machine's processor]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
}

impl ImageOptions {
    /// `reference` is a registry reference, `oci:DIR`, `docker-archive:FILE` or `dir:PATH`.
    pub fn open(&self, reference: &str) -> anyhow::Result<Image> {
        image::open_local(reference, self.platform.as_ref())
            .context("registries cannot be read")?
            .with_context(|| format!("could not open {reference}"))
    }
}
