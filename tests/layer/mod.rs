//! Layers: their formats, how they stack, what they may cost, and their cache.

mod cache;
mod extraction;
mod extractors;
mod formats;
mod limits;
mod memory;
mod overlay;
mod size;

use std::io::Read;

use layerprint_scanner::layer::{
    Budget, Error, Extracted, Extraction, Extractor, FileHead, FileTree, Interest, LayerIndex,
    Members, NoScratchSpace, Node, read_layer,
};
use proptest::test_runner::{Config, RngSeed};

/// Keeps the contents of files called `wanted`.
struct Wanted;

impl Extractor for Wanted {
    fn id(&self) -> &'static str {
        "wanted"
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        if self.follows_link(file.path) { Interest::Read } else { Interest::None }
    }

    fn follows_link(&self, path: &str) -> bool {
        path.ends_with("wanted")
    }

    fn extract(
        &self,
        _: &FileHead<'_>,
        content: &mut dyn Read,
        _: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let mut bytes = Vec::new();
        Ok(Extraction {
            extract: content.read_to_end(&mut bytes).ok().map(|_| bytes),
            members: None,
        })
    }
}

fn wanted<'t>(tree: &'t FileTree<'_>) -> Vec<Extracted<'t>> {
    tree.extracts(Wanted.id(), &Budget::default()).expect("the layers are small")
}

fn try_index(blob: &[u8]) -> Result<LayerIndex, Error> {
    read_layer(blob, &[&Wanted], &Budget::default())
}

fn index(blob: &[u8]) -> LayerIndex {
    try_index(blob).expect("the layer is whole")
}

fn paths(layers: &[LayerIndex]) -> Vec<String> {
    let tree = FileTree::overlay(layers).expect("the layers are small");
    tree.root().descendants().map(Node::path).collect()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
