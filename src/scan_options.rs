//! The flags of every command that reads an image's layers.

mod index;

use anyhow::Context;
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

pub use self::index::IndexOptions;
use layerprint_popularity::Features;
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::{Image, Layer};
use layerprint_scanner::inventory::Os;
use layerprint_scanner::layer::{FileTree, LayerCache};
use layerprint_scanner::scan::{Progress, Scanner};

use super::cache_options::CacheOptions;
use super::image_options::ImageOptions;
use super::output::progress_bar;

#[derive(clap::Args)]
pub struct ScanOptions {
    #[command(flatten)]
    pub image: ImageOptions,
    #[command(flatten)]
    pub cache: CacheOptions,
}

impl ScanOptions {
    /// Scans an image for its popularity features.
    pub fn features(&self, reference: &str, model: &Model) -> anyhow::Result<Features> {
        let image = self.image.open(reference)?;
        let measure = |tree: &FileTree<'_>, os: Option<&Os>| Features::of(&image, tree, os);
        let scanned = with_scanner(&image, model, self.cache.layers().as_ref(), |scanner| {
            scanner.scan_and(&image, measure)
        });
        Ok(scanned.with_context(|| format!("could not scan {reference}"))?.1)
    }
}

fn with_scanner<T>(
    image: &Image,
    model: &Model,
    cache: Option<&LayerCache>,
    scan: impl FnOnce(Scanner<'_>) -> T,
) -> T {
    let (progress, cancel) = (&layer_progress(image), &CancellationToken::new());
    scan(Scanner { model, cache, progress, pool: None, cancel })
}

/// A progress bar over the bytes of an image's layers.
pub struct LayerProgress(ProgressBar);

pub fn layer_progress(image: &Image) -> LayerProgress {
    LayerProgress(progress_bar("Reading layers", image.stored_bytes(), "{bytes}/{total_bytes}"))
}

impl Progress for LayerProgress {
    fn received(&self, bytes: u64) {
        self.0.inc(bytes);
    }

    fn layer_cached(&self, layer: &Layer) {
        self.0.inc(layer.size);
    }
}
