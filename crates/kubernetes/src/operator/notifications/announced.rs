//! The findings of one report that the webhook has been told of, as its annotation holds them.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::ResourceExt;
use layerprint_scanner::advisory::Finding;
use layerprint_scanner::inventory::Package;
use sha2::{Digest, Sha256};

use crate::api::{ContainerSBOM, label};

const HASH_BYTES: usize = 6;

/// Hashes of a finding's id and its source package, which an upgrade does not change.
#[derive(Debug, Clone, Default)]
pub struct Announced(BTreeSet<[u8; HASH_BYTES]>);

impl Announced {
    /// Returns `None` if the report has never been looked at.
    pub fn of(report: &ContainerSBOM) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(report.annotations().get(label::ANNOUNCED)?).ok()?;
        Some(Self(bytes.as_chunks().0.iter().copied().collect()))
    }

    pub fn to_annotation(&self) -> String {
        BASE64_STANDARD.encode(self.0.iter().flatten().copied().collect::<Vec<_>>())
    }

    /// An advisory's own id becomes an alias once the vulnerability has a CVE, so aliases count.
    pub fn has(&self, finding: &Finding, package: &Package) -> bool {
        std::iter::once(&finding.id)
            .chain(&finding.aliases)
            .any(|id| self.0.contains(&hash(id, package)))
    }

    /// Returns whether the finding was not yet among them.
    pub fn insert(&mut self, finding: &Finding, package: &Package) -> bool {
        self.0.insert(hash(&finding.id, package))
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

fn hash(id: &str, package: &Package) -> [u8; HASH_BYTES] {
    let (ecosystem, name) = package.project();
    let digest = Sha256::digest(format!("{id} {ecosystem} {name}"));
    std::array::from_fn(|position| digest[position])
}
