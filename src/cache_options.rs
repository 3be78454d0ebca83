//! The flags that say where downloads and the indexes of layers are kept.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use layerprint_scanner::advisory::{Feed, FeedSettings, Source};
use layerprint_scanner::ecosystem::ADVISORY_RULES;
use layerprint_scanner::http::Http;
use layerprint_scanner::layer::LayerCache;
use tempfile::TempDir;

/// The cache holds several thousand typical layers.
const LAYER_CACHE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct CacheOptions {
    /// Read everything anew, and cache nothing
    #[arg(long)]
    no_cache: bool,
    /// Where to cache [default: layerprint in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "LAYERPRINT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
}

/// A feed, with the temporary folder that holds its indexes where there is no cache.
pub struct OpenFeed {
    pub feed: Feed,
    _scratch: Option<TempDir>,
}

impl CacheOptions {
    /// Returns `None` with `--no-cache`, or for a user without a home folder.
    pub fn folder(&self) -> Option<PathBuf> {
        let default = || Some(dirs::cache_dir()?.join("layerprint"));
        self.cache_dir.clone().or_else(default).filter(|_| !self.no_cache)
    }

    pub fn layers(&self) -> Option<LayerCache> {
        self.folder().as_deref().map(layer_cache)
    }

    pub fn open_feed(
        &self,
        source: Source,
        max_age: Duration,
        http: &Http,
    ) -> anyhow::Result<OpenFeed> {
        let mut scratch = None;
        let cache = if let Some(folder) = self.folder() {
            folder.join("advisories")
        } else {
            let folder = TempDir::new().context("could not make a folder for the advisories")?;
            scratch.insert(folder).path().to_owned()
        };
        let settings =
            FeedSettings { source, cache, max_age, rules: &ADVISORY_RULES, http: http.clone() };
        Ok(OpenFeed { feed: Feed::open(settings), _scratch: scratch })
    }
}

pub fn layer_cache(folder: &Path) -> LayerCache {
    LayerCache::new(folder.join("layers"), LAYER_CACHE_BYTES)
}
