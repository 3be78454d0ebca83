//! Versions as values, so that tests can write `left < right`.

use std::cmp::Ordering;

use layerprint_scanner::inventory::Ecosystem;

#[derive(Debug)]
pub struct Version(Ecosystem, String);

impl Version {
    /// Gives `None` for text that has no place in the ecosystem's order.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        ecosystem.compare_versions(text, text).map(|_| Self(ecosystem, text.to_owned()))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.compare_versions(&self.1, &other.1)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}
