//! Gets every layer's index: from the cache, or by streaming several layers at once.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;

use crate::ecosystem::EXTRACTORS;
use crate::image::{self, Class, Image, Layer};
use crate::layer::limits::{self, Exceeded};
use crate::layer::{self, Budget, FileTree, LayerCache, LayerIndex, LinkedExtracts, UnreadLink};

/// A container runtime pulls this many layers at once, so registries are sized for it.
const PARALLEL_LAYERS: usize = 3;
/// A scan waits this long for another scan that is reading the same layer.
const SHARED_LAYER_WAIT: Duration = Duration::from_secs(3);
/// The wait for a shared layer grows by a second for this many bytes of the layer.
const BYTES_PER_WAIT_SECOND: u64 = 20 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Image(#[from] image::Error),
    /// The layer's bytes did not arrive, or were not the ones that the manifest names.
    #[error("could not read layer {digest}: {cause}")]
    Source { digest: String, cause: image::Error },
    #[error("could not read layer {digest}: {cause}")]
    Layer { digest: String, cause: layer::Error },
    #[error("the image is too large: {0}")]
    TooLarge(Exceeded),
    #[error("the scan was cancelled")]
    Cancelled,
}

/// This is written by hand, because with `#[from]` a chain of causes would state the limit twice.
impl From<Exceeded> for Error {
    fn from(exceeded: Exceeded) -> Self {
        if exceeded == Exceeded::Cancelled { Self::Cancelled } else { Self::TooLarge(exceeded) }
    }
}

impl Error {
    /// Returns a stable word for conditions and metric labels.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Image(cause) | Self::Source { cause, .. } => cause.reason(),
            Self::TooLarge(Exceeded::Memory(_)) => "MemoryLimit",
            Self::TooLarge(_) => "TooLarge",
            Self::Cancelled => "Cancelled",
            Self::Layer { cause: layer::Error::NoScratchSpace(_), .. } => "NoScratchSpace",
            Self::Layer { .. } => "DamagedLayer",
        }
    }

    pub fn class(&self) -> Class {
        match self {
            Self::Image(cause) | Self::Source { cause, .. } => cause.class(),
            // The scanner ran short of resources, which an administrator may fix.
            Self::Layer { cause: layer::Error::NoScratchSpace(_), .. }
            | Self::TooLarge(Exceeded::Memory(_))
            | Self::Cancelled => Class::Retry,
            Self::TooLarge(_) | Self::Layer { .. } => Class::Final,
        }
    }
}

/// Receives progress reports on the layers, from several threads.
pub trait Progress: Sync {
    fn received(&self, _bytes: u64) {}
    fn layer_read(&self, _layer: &Layer) {}
    fn layer_cached(&self, _layer: &Layer) {}
}

/// A [`Progress`] that ignores every report.
pub struct Silent;

impl Progress for Silent {}

/// Reads `image`'s layers and hands `examine` the file tree that they add up to.
pub fn with_file_tree<T>(
    image: &Image,
    cache: Option<&LayerCache>,
    progress: &dyn Progress,
    budget: &Budget,
    examine: impl FnOnce(&FileTree<'_>) -> T,
) -> Result<T, Error> {
    if image.stored_bytes() > limits::MAX_UNPACKED_BYTES {
        return Err(Exceeded::UnpackedBytes.into());
    }
    let mut reader = LayerReader { image, cache, progress, budget, failure: OnceLock::new() };
    let mut indexes = reader.index_all()?;
    let tree = FileTree::overlay_within(&indexes, budget)?;
    let links = tree.unread_links(&EXTRACTORS, budget)?;
    if links.is_empty() {
        return Ok(examine(&tree));
    }
    drop(tree);
    for (layer, links) in links {
        indexes[layer].linked = reader.follow_links(&image.layers[layer], &links)?;
    }
    Ok(examine(&FileTree::overlay_within(&indexes, budget)?))
}

struct LayerReader<'a> {
    image: &'a Image,
    cache: Option<&'a LayerCache>,
    progress: &'a dyn Progress,
    budget: &'a Budget,
    /// The first error is kept here, and stops the other layers too.
    failure: OnceLock<Error>,
}

impl LayerReader<'_> {
    /// Returns the index of every layer, from the base layer upwards.
    fn index_all(&mut self) -> Result<Vec<LayerIndex>, Error> {
        let layers = &self.image.layers;
        let mut indexes = vec![LayerIndex::default(); layers.len()];

        // The largest layer decides when the scan ends, so it starts first.
        let mut jobs: Vec<_> = layers.iter().zip(&mut indexes).collect();
        jobs.sort_by_key(|(layer, _)| Reverse(layer.size));
        let jobs = Mutex::new(jobs.into_iter());
        let next_job = || jobs.lock().next();
        let work = || {
            while let (None, Some((layer, slot))) = (self.failure.get(), next_job()) {
                match self.index(layer) {
                    Ok(index) => *slot = index,
                    Err(error) => drop(self.failure.set(error)),
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..PARALLEL_LAYERS.min(layers.len()) {
                scope.spawn(work);
            }
            work();
        });
        self.failure.take().map_or(Ok(indexes), Err)
    }

    fn index(&self, layer: &Layer) -> Result<LayerIndex, Error> {
        let Some((cache, key)) = self.cache_slot(layer) else { return self.read(layer) };
        let held = cache.hold(
            &key,
            SHARED_LAYER_WAIT + Duration::from_secs(layer.size / BYTES_PER_WAIT_SECOND),
        );
        if let Some(index) = cache.load::<LayerIndex>(&key, self.budget) {
            drop(held);
            index.charge_to(self.budget)?;
            self.image.confirm_access(layer)?;
            self.progress.layer_cached(layer);
            return Ok(index);
        }
        let index = self.read(layer)?;
        cache.store(&key, &index);
        Ok(index)
    }

    fn read(&self, layer: &Layer) -> Result<LayerIndex, Error> {
        let blob = self.open(layer)?;
        let index = layer::read_layer(blob, &EXTRACTORS, self.budget).map_err(failed(layer))?;
        self.progress.layer_read(layer);
        Ok(index)
    }

    /// Reads the files of `layer` that `links` point to. The links come from another layer, perhaps
    /// another tenant's, so they are part of the cache key.
    fn follow_links(
        &self,
        layer: &Layer,
        links: &BTreeSet<UnreadLink>,
    ) -> Result<LinkedExtracts, Error> {
        let slot = self.cache_slot(layer).map(|(cache, key)| (cache, format!("{key} {links:?}")));
        if let Some(cached) =
            slot.as_ref().and_then(|(cache, key)| cache.load::<LinkedExtracts>(key, self.budget))
        {
            cached.charge_to(self.budget)?;
            return Ok(cached);
        }
        let read = layer::read_linked_files(self.open(layer)?, &EXTRACTORS, self.budget, links);
        let extracts = read.map_err(failed(layer))?;
        if let Some((cache, key)) = slot {
            cache.store(&key, &extracts);
        }
        Ok(extracts)
    }

    fn open(&self, layer: &Layer) -> Result<impl Read + Send, Error> {
        self.budget.check()?;
        let blob = self.image.open_layer(layer);
        let blob = blob.map_err(|cause| Error::Source { digest: layer.digest.clone(), cause })?;
        Ok(LayerStream { blob, reader: self })
    }

    fn cache_slot(&self, layer: &Layer) -> Option<(&LayerCache, String)> {
        let versions = EXTRACTORS.iter().map(|it| format!("{}={}", it.id(), it.version()));
        Some((self.cache?, format!("{} {}", layer.cache_key.as_ref()?, versions.format(" "))))
    }
}

fn failed(layer: &Layer) -> impl FnOnce(layer::Error) -> Error {
    let digest = layer.digest.clone();
    |cause| match cause {
        layer::Error::Source(cause) => Error::Source { digest, cause: cause.into() },
        layer::Error::TooLarge(exceeded) => exceeded.into(),
        cause @ (layer::Error::Damaged(_) | layer::Error::NoScratchSpace(_)) => {
            Error::Layer { digest, cause }
        }
    }
}

/// A layer's stream, which reports progress and stops when another layer fails.
struct LayerStream<'a> {
    blob: Box<dyn Read + Send>,
    reader: &'a LayerReader<'a>,
}

impl Read for LayerStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.reader.failure.get().is_some() {
            return Err(io::Error::other("another layer failed"));
        }
        let count = self.blob.read(buffer)?;
        self.reader.progress.received(count as u64);
        Ok(count)
    }
}
