//! Where to look for an image, going by the Pods that run it.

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

#[derive(Debug, PartialEq, Eq)]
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
        let places = first_distinct(places.map(Place::canonical), MAX_PLACES);
        let secrets = entry.uses().flat_map(|found| &found.pull_secrets).cloned();
        (!places.is_empty())
            .then(|| Self { places, pull_secrets: first_distinct(secrets, MAX_SECRETS) })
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

fn first_distinct<T: PartialEq>(items: impl Iterator<Item = T>, limit: usize) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if distinct.len() == limit {
            break;
        }
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}
