//! The flags of every command that reads an image's layers.

mod index;

use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

pub use self::index::IndexOptions;
use super::image_options::ImageOptions;
use super::output::progress_bar;
use crate::fingerprint::Model;
use crate::image::{Image, Layer};
use crate::layer::LayerCache;
use crate::scan::{self, Progress, Scan, Scanner};

/// Several thousand typical layers.
const CACHE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct ScanOptions {
    #[command(flatten)]
    pub image: ImageOptions,
    /// Read every layer, and cache none
    #[arg(long)]
    no_cache: bool,
    /// Where to cache [default: layerprint in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "LAYERPRINT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
}

impl ScanOptions {
    pub fn scan(&self, reference: &str, model: &Model) -> anyhow::Result<Scan> {
        let image = self.image.open(reference)?;
        scan(&image, model, self.layer_cache().as_ref())
            .with_context(|| format!("could not scan {reference}"))
    }

    /// `None` with `--no-cache`, or for a user without a home.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let default = || Some(dirs::cache_dir()?.join("layerprint"));
        self.cache_dir.clone().or_else(default).filter(|_| !self.no_cache)
    }

    pub fn layer_cache(&self) -> Option<LayerCache> {
        self.cache_folder().as_deref().map(layer_cache)
    }
}

fn layer_cache(folder: &Path) -> LayerCache {
    LayerCache::new(folder.join("layers"), CACHE_BYTES)
}

fn scan(image: &Image, model: &Model, cache: Option<&LayerCache>) -> Result<Scan, scan::Error> {
    let (progress, cancel) = (&layer_progress(image), &CancellationToken::new());
    Scanner { model, cache, progress, pool: None, cancel }.scan(image)
}

pub fn layer_progress(image: &Image) -> ProgressBar {
    progress_bar("Reading layers", image.stored_bytes(), "{bytes}/{total_bytes}")
}

impl Progress for ProgressBar {
    fn received(&self, bytes: u64) {
        self.inc(bytes);
    }

    fn layer_cached(&self, layer: &Layer) {
        self.inc(layer.size);
    }
}
