//! The mirrors of the cluster's own mirror sets, after those of the operator's flags.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::image::{MirrorRule, Mirrors};
use crate::operator::Config;

/// The rules of each set, by its name.
pub type Sets = BTreeMap<String, Vec<MirrorRule>>;

pub struct MirrorSets(Mutex<Sets>);

impl MirrorSets {
    pub fn new(config: &Config) -> Self {
        config.registries.set_mirrors(Mirrors(config.mirrors.clone()));
        Self(Mutex::default())
    }

    /// Returns whether the rules are now different.
    pub fn change(&self, config: &Config, change: impl FnOnce(&mut Sets)) -> bool {
        let mut sets = self.0.lock();
        let before = sets.clone();
        change(&mut sets);
        let rules = config.mirrors.iter().chain(sets.values().flatten());
        config.registries.set_mirrors(Mirrors(rules.cloned().collect()));
        *sets != before
    }
}
