//! Combines the mirrors from the operator's flags with the cluster's mirror sets, in that order.

use std::collections::BTreeMap;

use layerprint_scanner::image::{MirrorRule, Mirrors};
use parking_lot::Mutex;

use crate::operator::Config;

/// The cluster's mirror sets, keyed by kind and name.
pub type Sets = BTreeMap<(&'static str, String), MirrorSet>;

#[derive(Debug, Clone, PartialEq)]
pub struct MirrorSet {
    pub by_digest: Vec<MirrorRule>,
    pub by_tag: Vec<MirrorRule>,
}

pub struct MirrorSets(Mutex<Sets>);

impl MirrorSets {
    pub fn new(config: &Config) -> Self {
        config.registries.set_mirrors(Mirrors(config.mirrors.clone()));
        Self(Mutex::default())
    }

    /// Changes the sets and applies their rules. Returns whether the sets are now different.
    pub fn change(&self, config: &Config, change: impl FnOnce(&mut Sets)) -> bool {
        let mut sets = self.0.lock();
        let before = sets.clone();
        change(&mut sets);
        let by_digest = config.mirrors.iter().chain(sets.values().flat_map(|set| &set.by_digest));
        config.registries.set_mirrors(Mirrors(by_digest.cloned().collect()));
        let by_tag = sets.values().flat_map(|set| &set.by_tag);
        config.registries.set_tag_mirrors(Mirrors(by_tag.cloned().collect()));
        *sets != before
    }
}
