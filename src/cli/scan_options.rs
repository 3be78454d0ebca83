//! The flags of every command that reads an image's layers.

use std::path::PathBuf;

use anyhow::Context;
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

use super::image_options::ImageOptions;
use super::output::progress_bar;
use crate::fingerprint::Model;
use crate::image::{Image, Layer};
use crate::layer::LayerCache;
use crate::scan::{Progress, Scan, Scanner};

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
        let cache = self.layer_cache();
        let progress = &layer_progress(&image);
        let scanner = Scanner {
            model,
            cache: cache.as_ref(),
            progress,
            pool: None,
            cancel: &CancellationToken::new(),
        };
        scanner.scan(&image).with_context(|| format!("could not scan {reference}"))
    }

    /// `None` with `--no-cache`, or for a user without a home.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let default = || Some(dirs::cache_dir()?.join("layerprint"));
        self.cache_dir.clone().or_else(default).filter(|_| !self.no_cache)
    }

    pub fn layer_cache(&self) -> Option<LayerCache> {
        Some(LayerCache::new(self.cache_folder()?.join("layers"), CACHE_BYTES))
    }
}

pub fn layer_progress(image: &Image) -> ProgressBar {
    let total = image.layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add);
    progress_bar("Reading layers", total, "{bytes}/{total_bytes}")
}

impl Progress for ProgressBar {
    fn received(&self, bytes: u64) {
        self.inc(bytes);
    }

    fn layer_cached(&self, layer: &Layer) {
        self.inc(layer.size);
    }
}
