//! The submodel of one project that is known by its strings.

use std::sync::OnceLock;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Build;
use crate::fingerprint::listing::PackageKey;
use crate::fingerprint::model::{Classifier, Forest, as_bytes, encode};
use crate::fingerprint::token::Token;

/// The learned builds of one project, and the classifier that proposes them.
#[derive(Debug, Clone)]
pub struct Profile {
    key: PackageKey,
    checksum: u32,
    /// The tokens and the body are decoded only when needed, which for most images is never.
    tokens: Bytes,
    body: Bytes,
    decoded: OnceLock<Body>,
    distinct_tokens: OnceLock<Vec<u32>>,
}

/// A project's builds, with one forest for each.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Body {
    builds: Vec<Build>,
    forests: Vec<Forest>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredProfile<'a> {
    key: PackageKey,
    checksum: u32,
    #[serde(serialize_with = "as_bytes")]
    tokens: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    body: &'a [u8],
}

impl Profile {
    pub fn new(key: PackageKey, builds: Vec<Build>, classifier: Classifier) -> Self {
        let decoded = Body { builds, forests: classifier.forests };
        let (tokens, body) = (encode(&classifier.tokens), encode(&decoded));
        let checksum = crc32fast::hash(&[&*tokens, &body].concat());
        let (tokens, body, decoded) = (tokens.into(), body.into(), decoded.into());
        Self { key, checksum, tokens, body, decoded, distinct_tokens: OnceLock::new() }
    }

    pub fn key(&self) -> &PackageKey {
        &self.key
    }

    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn builds(&self) -> &[Build] {
        &self.body().builds
    }

    pub(super) fn tokens(&self) -> Vec<Token> {
        postcard::from_bytes(&self.tokens).unwrap_or_default()
    }

    pub(super) fn forests(&self) -> &[Forest] {
        &self.body().forests
    }

    pub fn stored(&self) -> StoredProfile<'_> {
        let Self { key, checksum, tokens, body, .. } = self;
        StoredProfile { key: key.clone(), checksum: *checksum, tokens, body }
    }

    pub fn restore(stored: StoredProfile<'_>, file: &Bytes) -> Self {
        Self {
            key: stored.key,
            checksum: stored.checksum,
            tokens: file.slice_ref(stored.tokens),
            body: file.slice_ref(stored.body),
            decoded: OnceLock::new(),
            distinct_tokens: OnceLock::new(),
        }
    }

    /// Returns each token of the builds once. A project's releases have most of them in common.
    fn distinct_tokens(&self) -> &[u32] {
        self.distinct_tokens.get_or_init(|| {
            let tokens = self.builds().iter().map(|build| &*build.strings.tokens);
            let mut tokens = tokens.collect::<Vec<_>>().concat();
            // A stable sort merges runs that are sorted already.
            #[expect(clippy::stable_sort_primitive)]
            tokens.sort();
            tokens.dedup();
            tokens
        })
    }

    /// The file passed its checksum, so only a forged body fails to decode. That is read as empty.
    fn body(&self) -> &Body {
        self.decoded.get_or_init(|| postcard::from_bytes(&self.body).unwrap_or_default())
    }
}

/// Returns the projects that have each token, for the tokens that several have. Each profile comes
/// with its project's number.
pub(super) fn holders_of_shared_tokens<'m>(
    profiles: impl Iterator<Item = (usize, &'m Profile)>,
) -> FxHashMap<u32, Vec<usize>> {
    let profiles: Vec<_> = profiles.map(|(project, it)| (project, it.distinct_tokens())).collect();
    let mut first_holders = FxHashMap::default();
    first_holders.reserve(profiles.iter().map(|(_, tokens)| tokens.len()).sum());
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for (project, tokens) in profiles {
        for &token in tokens {
            let first = *first_holders.entry(token).or_insert(project);
            if first != project {
                let holders = holders.entry(token).or_insert_with(|| vec![first]);
                holders.extend((!holders.contains(&project)).then_some(project));
            }
        }
    }
    holders
}
