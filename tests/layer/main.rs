//! Layers: their formats, how they stack, what they may cost, and their cache.

#[path = "../support/mod.rs"]
pub mod support;

mod cache;
mod extraction;
mod formats;
mod limits;
mod memory;
mod overlay;

use std::io::Read;

use layerprint::layer::{
    Budget, Error, Extractor, FileHead, FileTree, LayerIndex, NoScratchSpace, Node, read_layer,
};
use proptest::test_runner::{Config, RngSeed};

/// Keeps the contents of files called `wanted`.
struct Wanted;

impl Extractor for Wanted {
    fn version(&self) -> &'static str {
        "test"
    }

    fn follows_link(&self, path: &str) -> bool {
        path.ends_with("wanted")
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
    ) -> Result<Option<Vec<u8>>, NoScratchSpace> {
        let mut bytes = Vec::new();
        let is_read = self.follows_link(file.path) && content.read_to_end(&mut bytes).is_ok();
        Ok(is_read.then_some(bytes))
    }
}

fn try_index(blob: &[u8]) -> Result<LayerIndex, Error> {
    read_layer(blob, &Wanted, &Budget::default())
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
