//! One unit of the structured model: a classifier, and a catalog for each of its packages.

use std::sync::OnceLock;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Catalog, Classifier, Forest};
use crate::fingerprint::Rulebook;
use crate::fingerprint::listing::{Listing, PackageKey};
use crate::fingerprint::token::Token;

#[derive(Debug, Clone)]
pub struct Submodel {
    head: Head,
    body: Bytes,
    forests: OnceLock<Vec<Forest>>,
}

/// The part of a submodel that routing needs, which is therefore always decoded.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Head {
    packages: Vec<PackageKey>,
    releases: usize,
    tokens: Vec<Token>,
    checksum: u32,
}

/// A submodel's forests and catalogs. Each is encoded separately, so that it can be decoded alone.
#[derive(Default, Serialize, Deserialize)]
struct Body<'a> {
    #[serde(serialize_with = "as_bytes")]
    forests: &'a [u8],
    #[serde(borrow)]
    catalogs: Vec<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSubmodel<'a> {
    head: Head,
    #[serde(serialize_with = "as_bytes")]
    body: &'a [u8],
}

impl Submodel {
    /// `classifier` has one forest for each of `packages`, in their order.
    pub fn new(
        rules: Rulebook,
        packages: &[(&PackageKey, &[Listing])],
        classifier: Classifier,
    ) -> Self {
        let catalogs: Vec<_> = packages
            .iter()
            .map(|(key, listings)| Catalog::encode(rules, key.0, listings))
            .collect();
        let catalogs = catalogs.iter().map(Vec::as_slice).collect();
        let body = encode(&Body { forests: &encode(&classifier.forests), catalogs });
        let head = Head {
            packages: packages.iter().map(|&(key, _)| key.clone()).collect(),
            releases: packages.iter().map(|(_, listings)| listings.len()).sum(),
            checksum: crc32fast::hash(&[encode(&classifier.tokens), body.clone()].concat()),
            tokens: classifier.tokens,
        };
        Self { head, body: body.into(), forests: classifier.forests.into() }
    }

    pub fn packages(&self) -> &[PackageKey] {
        &self.head.packages
    }

    pub fn release_count(&self) -> usize {
        self.head.releases
    }

    /// Returns the checksum of the submodel's tokens, forests and catalogs.
    pub fn checksum(&self) -> u32 {
        self.head.checksum
    }

    /// Returns the listings that each package was learned from.
    pub fn listings(&self) -> impl Iterator<Item = (&PackageKey, Vec<Listing>)> {
        let listings = |position| self.catalog(position).map(Catalog::listings);
        self.packages()
            .iter()
            .enumerate()
            .filter_map(move |(position, key)| Some((key, listings(position)?)))
    }

    pub fn tokens(&self) -> &[Token] {
        &self.head.tokens
    }

    pub fn forests(&self) -> &[Forest] {
        self.forests.get_or_init(|| postcard::from_bytes(self.parts().forests).unwrap_or_default())
    }

    pub(super) fn catalog(&self, position: usize) -> Option<Catalog<'_>> {
        Catalog::decode(self.parts().catalogs.get(position)?)
    }

    pub(super) fn stored(&self) -> StoredSubmodel<'_> {
        StoredSubmodel { head: self.head.clone(), body: &self.body }
    }

    pub(super) fn restore(stored: StoredSubmodel<'_>, file: &Bytes) -> Self {
        Self { head: stored.head, body: file.slice_ref(stored.body), forests: OnceLock::new() }
    }

    /// The file passed its checksum, so only a forged body fails to decode. That is read as empty.
    fn parts(&self) -> Body<'_> {
        postcard::from_bytes(&self.body).unwrap_or_default()
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("postcard encodes any sized value into memory")
}

/// Encodes bytes as serde does by default, but without a call for every byte.
pub fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
