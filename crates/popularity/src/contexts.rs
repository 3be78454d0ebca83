//! Chooses the estimator that applies to an image.
//!
//! Official images have millions of times the pulls of community ones. That says nothing about
//! their contents, so each kind has an estimator of its own.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::dim::Constraints;
use super::estimator::{Error, Estimator};
use super::hub::Repository;
use super::{Features, Report};

const OFFICIAL: &[u8] = include_bytes!("../models/official.json");
const COMMUNITY: &[u8] = include_bytes!("../models/community.json");

/// Where Amazon and Google republish Docker's official images.
const OFFICIAL_MIRRORS: [&str; 2] = ["public.ecr.aws/docker/library/", "mirror.gcr.io/library/"];

/// The kind of image, which selects a built-in estimator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Docker Official Images
    Official,
    /// Any other image
    Community,
}

impl Kind {
    pub fn of(reference: &str) -> Self {
        let is_official = Repository::of(reference).is_some_and(|it| it.is_official())
            || OFFICIAL_MIRRORS.iter().any(|mirror| reference.starts_with(mirror));
        if is_official { Self::Official } else { Self::Community }
    }
}

#[derive(Debug, Clone)]
pub struct Estimators {
    official: Estimator,
    community: Estimator,
    id: String,
}

impl Estimators {
    pub fn built_in() -> Self {
        let read = |json| Estimator::from_json(json).expect("the built-in estimators are valid");
        Self::new(read(OFFICIAL), read(COMMUNITY))
    }

    /// Reads a user's estimator, which then applies to every image.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let estimator = Estimator::open(path)?;
        Ok(Self::new(estimator.clone(), estimator))
    }

    /// Returns a hash that changes whenever an estimator does.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn get(&self, kind: Kind) -> &Estimator {
        match kind {
            Kind::Official => &self.official,
            Kind::Community => &self.community,
        }
    }

    /// Reports on the image called `reference`, under the default constraints.
    pub fn report(&self, reference: &str, features: &Features) -> Report {
        self.get(Kind::of(reference)).report(features, &Constraints::default())
    }

    fn new(official: Estimator, community: Estimator) -> Self {
        let digest = Sha256::digest(official.to_json() + &community.to_json());
        Self { official, community, id: hex::encode(&digest[..6]) }
    }
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn only_the_library_on_docker_hub_and_its_mirrors_are_official() {
        for name in ["nginx", "nginx:1.27", "docker.io/library/redis", "mirror.gcr.io/library/r"] {
            assert_eq!(Kind::of(name), Kind::Official, "{name}");
        }
        for name in ["team/nginx", "quay.io/library/nginx", "oci:nginx", "dir:root", ""] {
            assert_eq!(Kind::of(name), Kind::Community, "{name}");
        }
    }
}
