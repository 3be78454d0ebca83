//! The PraxiPaaS paper's evaluation protocol, for the paper's model and for ours.

mod layers;
mod paper;
mod score;
mod structured;
mod tune;

use std::time::Duration;

use serde::{Serialize, Serializer};

pub use paper::write_fingerprints;
pub use score::Score;
pub use tune::{Objectives, Trial, tune};

use layerprint_scanner::fingerprint::{Listing, Role, Rulebook, Settings};

use crate::learn::{self, Packages, Proposer};

/// The paper times inference on this many images, of this many layers each.
pub const TIMED_IMAGES: usize = 192;
const LAYERS_PER_TIMED_IMAGE: usize = 7;

/// The way of recognising packages that is evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Layerprint,
    Lookup,
    Paper,
}

/// The parameters of one evaluation.
#[derive(Debug, Clone, Copy)]
pub struct Protocol {
    pub method: Method,
    pub settings: Settings,
    pub packages_per_layer: usize,
    pub layers: usize,
    /// How many of the four cross-validation folds the paper's method runs.
    pub folds: usize,
    /// Whether package metadata is removed from the test layers.
    pub strip_metadata: bool,
    /// Whether the model learns without sizes and checksums.
    pub paths_only: bool,
    pub seed: u64,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub labels: usize,
    pub submodels: usize,
    /// The time to train every submodel once.
    #[serde(serialize_with = "as_seconds")]
    pub training: Duration,
    /// The slowest submodel's training time, which is what adding a release can cost.
    #[serde(serialize_with = "as_seconds")]
    pub slowest_training: Duration,
    /// The score on held-out fingerprints of one release each. Only the paper's method has any.
    pub single_releases: Option<Score>,
    /// The score on the test layers, where both name and version must be right.
    pub releases: Score,
    pub names: Score,
    /// The time to route, encode and predict [`TIMED_IMAGES`] tokenised images.
    #[serde(serialize_with = "as_seconds")]
    pub inference: Duration,
    /// The time for the same images from file tree to result.
    #[serde(serialize_with = "as_seconds")]
    pub recognition: Duration,
}

/// Releases to evaluate on. A label is a position in `releases`.
pub struct Corpus {
    rules: Rulebook,
    packages: Packages,
    /// Each release is paired with the position of its package in `packages`.
    releases: Vec<(usize, Listing)>,
}

impl Corpus {
    /// With `labels`, takes a seeded sample of whole packages that has about that many releases.
    pub fn new(
        rules: Rulebook,
        listings: impl IntoIterator<Item = Listing>,
        labels: Option<usize>,
        seed: u64,
    ) -> Self {
        let mut packages: Vec<_> = learn::group(listings).into_iter().collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut packages);
        let mut taken = 0;
        let is_wanted = |(_, listings): &(_, Vec<Listing>)| {
            let had_room = labels.is_none_or(|labels| taken < labels);
            taken += listings.len();
            had_room
        };
        let packages: Packages = packages.into_iter().take_while(is_wanted).collect();
        let numbered = packages.values().enumerate();
        let releases = numbered.flat_map(|(package, listings)| {
            listings.iter().map(move |listing| (package, listing.clone()))
        });
        Self { rules, releases: releases.collect(), packages }
    }

    pub fn label_count(&self) -> usize {
        self.releases.len()
    }

    pub fn package_count(&self) -> usize {
        self.packages.len()
    }

    pub fn evaluate(&self, protocol: &Protocol) -> Result<Evaluation, learn::Error> {
        let evaluation = match protocol.method {
            Method::Layerprint => structured::evaluate(self, protocol, Proposer::Trained),
            Method::Lookup => structured::evaluate(self, protocol, Proposer::Lookup),
            Method::Paper => paper::evaluate(self, protocol),
        };
        Ok(Evaluation { labels: self.label_count(), ..evaluation? })
    }
}

fn as_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

fn role(
    rules: Rulebook,
    listing: &Listing,
    file: &layerprint_scanner::fingerprint::ListedFile,
) -> Role {
    Role::of(rules, listing.release.ecosystem, &file.path, file.size)
}
