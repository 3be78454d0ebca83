//! The pipeline from an image to its inventory, shared by the command line and the operator.

use std::time::{Duration, Instant};

use crate::declared::{self, Declarations};
use crate::ecosystem::READERS;
use crate::evidence;
use crate::fingerprint::learn::image::Harvest;
use crate::fingerprint::{self, Model};
use crate::image::Image;
use crate::inventory::{ImageSummary, Sbom};
use crate::layer::{Budget, FileTree, LayerCache, LayerIndex};
use crate::popularity::Features;

mod layers;

pub use layers::{Error, Progress, Silent, with_file_tree};

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub model: &'a Model,
    pub cache: Option<&'a LayerCache>,
    pub progress: &'a dyn Progress,
    /// An image that would, by estimate, take more bytes than this is refused.
    pub memory_limit: Option<usize>,
}

#[derive(Debug)]
pub struct Scan {
    pub sbom: Sbom,
    pub features: Features,
    pub cost: Cost,
}

/// Where a scan's time went.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    pub layers: Duration,
    pub declared: Duration,
    pub inference: Duration,
    pub submodels_run: usize,
}

impl Scanner<'_> {
    /// Blocks until every layer is read. There is no partial result.
    pub fn scan(&self, image: &Image) -> Result<Scan, Error> {
        let (start, budget) = (Instant::now(), Budget::new(self.memory_limit));
        with_file_tree(image, self.cache, self.progress, &budget, |tree| {
            let mut cost = Cost { layers: start.elapsed(), ..Cost::default() };
            let declarations = timed(&mut cost.declared, || {
                declared::read_within(READERS, tree, budget.memory_left())
            });
            Ok(self.examine(image, tree, declarations.ok_or(budget.out_of_memory())?, cost))
        })?
    }

    fn examine(
        &self,
        image: &Image,
        tree: &FileTree<'_>,
        declarations: Declarations,
        mut cost: Cost,
    ) -> Scan {
        let recognitions =
            timed(&mut cost.inference, || fingerprint::recognize(self.model, tree, &declarations));
        cost.submodels_run = recognitions.submodels_run;

        let features = Features::of(
            tree,
            declarations.os.as_ref(),
            image.layers.len(),
            image.layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add),
            tree.layers().iter().map(LayerIndex::unpacked_bytes).sum(),
        );
        let sbom = evidence::join(summary(image), tree, declarations, &recognitions.packages);
        Scan { sbom, features, cost }
    }
}

/// The same pipeline the other way round: what the image's metadata can teach a model.
pub fn harvest(
    image: &Image,
    cache: Option<&LayerCache>,
    progress: &dyn Progress,
) -> Result<Harvest, Error> {
    let budget = Budget::default();
    with_file_tree(image, cache, progress, &budget, |tree| {
        Harvest::of(tree, &declared::read(READERS, tree))
    })
}

fn summary(image: &Image) -> ImageSummary {
    ImageSummary {
        name: image.name.clone(),
        digest: image.digest.clone(),
        platform: image.platform.clone(),
        layers: image.layers.iter().map(|layer| layer.digest.clone()).collect(),
        base_layers: None,
        supplier: None,
    }
}

fn timed<T>(elapsed: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *elapsed = start.elapsed();
    result
}
