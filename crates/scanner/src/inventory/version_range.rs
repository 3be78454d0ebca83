//! The versions that a package may have, where its files do not settle on one.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ecosystem;

/// The bounds that a package's files prove. Either may be absent.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VersionRange {
    /// The package is this release or a later one.
    pub at_least: Option<String>,
    /// The package is earlier than this release.
    pub below: Option<String>,
}

impl VersionRange {
    /// Returns `None` if there is no bound at all.
    pub fn new(at_least: Option<String>, below: Option<String>) -> Option<Self> {
        (at_least.is_some() || below.is_some()).then_some(Self { at_least, below })
    }

    /// Returns the range that holds both, as for two copies that are listed as one package.
    pub fn hull(self, other: Self, ecosystem: Ecosystem) -> Option<Self> {
        let outer = |own: Option<String>, other: Option<String>, outwards| {
            let (own, other) = own.zip(other)?;
            Some(if ecosystem.compare_versions(&own, &other)? == outwards { own } else { other })
        };
        let at_least = outer(self.at_least, other.at_least, Ordering::Less);
        Self::new(at_least, outer(self.below, other.below, Ordering::Greater))
    }

    /// Whether `version` can be compared with the bounds, and lies within them.
    pub fn contains(&self, ecosystem: Ecosystem, version: &str) -> bool {
        let is = |bound: &String, holds: fn(Ordering) -> bool| {
            ecosystem.compare_versions(version, bound).is_some_and(holds)
        };
        self.at_least.iter().all(|bound| is(bound, Ordering::is_ge))
            && self.below.iter().all(|bound| is(bound, Ordering::is_lt))
    }

    /// Returns the lowest version in the range.
    pub fn start(&self) -> &str {
        self.at_least.as_deref().unwrap_or("0")
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at_least = self.at_least.iter().map(|version| format!(">={version}"));
        let below = self.below.iter().map(|version| format!("<{version}"));
        f.write_str(&at_least.chain(below).join(","))
    }
}
