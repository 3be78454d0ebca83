//! Test layers: seeded draws of releases, and the files that installing them would leave.

use std::path::Path;

use layerprint_scanner::fingerprint::Role;
use layerprint_scanner::layer::Content;

use super::{Corpus, LAYERS_PER_TIMED_IMAGE, Protocol, TIMED_IMAGES, role};

impl Corpus {
    /// Returns the labels in each test layer.
    pub(super) fn test_layers(&self, protocol: &Protocol) -> Vec<Vec<usize>> {
        self.draw(protocol.layers, protocol.packages_per_layer, protocol.seed)
    }

    /// Returns the labels in each timed image, whose layers install two packages each.
    pub(super) fn timed_images(&self, protocol: &Protocol) -> Vec<Vec<usize>> {
        self.draw(TIMED_IMAGES, 2 * LAYERS_PER_TIMED_IMAGE, protocol.seed)
    }

    /// Draws `count` random sets of `size` labels. No set has two releases of one package.
    fn draw(&self, count: usize, size: usize, seed: u64) -> Vec<Vec<usize>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut draw = || {
            let mut labels: Vec<usize> = Vec::new();
            while labels.len() < size.min(self.packages.len()) {
                let label = random.usize(..self.releases.len());
                if labels.iter().all(|&other| self.releases[other].0 != self.releases[label].0) {
                    labels.push(label);
                }
            }
            labels
        };
        (0..count).map(|_| draw()).collect()
    }

    pub(super) fn install(&self, labels: &[usize], strip_metadata: bool) -> Vec<(String, Content)> {
        let mut files = Vec::new();
        for (_, listing) in labels.iter().map(|&label| &self.releases[label]) {
            let root = Path::new(self.rules.of(listing.release.ecosystem).example_root());
            let kept = listing.files.iter().filter(|file| {
                !strip_metadata || role(self.rules, listing, file) != Role::Metadata
            });
            files.extend(kept.map(|file| {
                let (size, crc32) = (file.size.unwrap_or_default(), file.crc32.unwrap_or_default());
                (
                    root.join(&file.path).display().to_string(),
                    Content { size, crc32, executable: false },
                )
            }));
        }
        files
    }
}
