//! Where to look for an image, going by the Pods that run it.

use itertools::Itertools;

use crate::operator::Key;
use crate::operator::index::Entry;
use crate::operator::key::repository;

/// These bound the requests that one namespace can cause for one image.
const MAX_PLACES: usize = 6;
const MAX_SECRETS: usize = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct Origin {
    /// In the order to try them. Never empty.
    pub places: Vec<Place>,
    pub pull_secrets: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub reference: String,
    /// Whether the key's digest is only that of a configuration, which the image must then have.
    pub by_configuration: bool,
}

impl Origin {
    pub fn of(key: &Key, entry: &Entry) -> Option<Self> {
        let places = entry.uses().flat_map(|found| {
            let by_digest = |name: &str| Place {
                reference: format!("{name}@{}", key.digest),
                by_configuration: false,
            };
            match &found.repository {
                // A runtime may name any repository that it has ever pulled the image from.
                Some(named) => vec![by_digest(named), by_digest(repository(&found.image))],
                None => vec![Place { reference: found.image.clone(), by_configuration: true }],
            }
        });
        let places = places.map(Place::canonical).unique().take(MAX_PLACES).collect_vec();
        let secrets = entry.uses().flat_map(|found| &found.pull_secrets);
        let pull_secrets = secrets.unique().take(MAX_SECRETS).cloned().collect();
        (!places.is_empty()).then_some(Self { places, pull_secrets })
    }
}

impl Place {
    /// Equal only for the same repository, since a registry vouches for no other's digests.
    pub fn result_id(&self, key: &Key, model: &str) -> String {
        let platform = key.platform.as_deref().unwrap_or_default();
        format!("{} {} {platform} {model}", repository(&self.reference), key.digest)
    }

    /// `nginx` and `docker.io/library/nginx` are one place.
    fn canonical(self) -> Self {
        let whole = crate::image::parse_reference(&self.reference).map(|parsed| parsed.whole());
        Self { reference: whole.unwrap_or(self.reference), ..self }
    }
}
