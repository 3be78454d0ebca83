//! Where to look for an image, going by the Pods that run it.

use itertools::Itertools;

use crate::operator::Key;
use crate::operator::index::Entry;
use crate::operator::key::repository;

/// These two limits bound the requests that one namespace can cause for one image.
const MAX_CANDIDATES: usize = 6;
const MAX_SECRETS: usize = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct PullSources {
    /// The candidates are in the order in which to try them. There is always at least one.
    pub candidates: Vec<Candidate>,
    pub pull_secrets: Vec<String>,
}

/// A reference under which a registry may serve the image.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub reference: String,
    /// This is true if the key holds a configuration's digest, which the pulled image must match.
    pub by_configuration: bool,
}

impl PullSources {
    pub fn of(key: &Key, entry: &Entry) -> Option<Self> {
        let candidates = entry.uses().flat_map(|found| {
            let by_digest = |name: &str| Candidate {
                reference: format!("{name}@{}", key.digest),
                by_configuration: false,
            };
            match &found.repository {
                // A runtime may name any repository that it has ever pulled the image from.
                Some(named) => vec![by_digest(named), by_digest(repository(&found.image))],
                None => vec![Candidate { reference: found.image.clone(), by_configuration: true }],
            }
        });
        let candidates =
            candidates.map(Candidate::canonical).unique().take(MAX_CANDIDATES).collect_vec();
        let secrets = entry.uses().flat_map(|found| &found.pull_secrets);
        let pull_secrets = secrets.unique().take(MAX_SECRETS).cloned().collect();
        (!candidates.is_empty()).then_some(Self { candidates, pull_secrets })
    }
}

impl Candidate {
    /// Returns the key for cached results. It includes the repository, because a registry vouches
    /// only for its own digests.
    pub fn result_id(&self, key: &Key, model: &str) -> String {
        let platform = key.platform.as_deref().unwrap_or_default();
        format!("{} {} {platform} {model}", repository(&self.reference), key.digest)
    }

    /// Expands the reference, so that `nginx` and `docker.io/library/nginx` are one candidate.
    fn canonical(self) -> Self {
        let whole = layerprint_scanner::image::parse_reference(&self.reference)
            .map(|parsed| parsed.whole());
        Self { reference: whole.unwrap_or(self.reference), ..self }
    }
}
