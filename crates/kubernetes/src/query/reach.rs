//! What an answer could not look at.

use layerprint_scanner::policy::{self, Blame};
use serde::Serialize;

use super::Origin;

/// How far a survey could look.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchCoverage {
    /// The images and namespaces in which something may have been missed.
    pub gaps: Vec<Gap>,
    /// The number of reports that were searched.
    pub searched: usize,
    /// The number of watched namespaces that they are from.
    pub namespaces: usize,
    /// The number of matching images that were left out because they no longer run.
    pub stopped: usize,
    /// For a caller who may not read every namespace, the ones that were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_to: Option<Vec<String>>,
}

impl SearchCoverage {
    pub fn causes(&self) -> impl Iterator<Item = Blame> {
        self.gaps.iter().map(|gap| gap.blame)
    }
}

/// The fields of `origin` that are narrower than the gap are empty.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub origin: Origin,
    pub reason: String,
    #[serde(skip)]
    pub blame: Blame,
}

impl Gap {
    pub fn at(origin: Origin, policy::Gap { reason, blame }: policy::Gap) -> Self {
        Self { origin, reason, blame }
    }

    /// Makes a gap that the feed has no part in, such as a namespace that is not watched.
    pub fn new(origin: Origin, reason: String) -> Self {
        Self { origin, reason, blame: Blame::Image }
    }

    /// `NAMESPACE/REPORT`, `NAMESPACE/IMAGE`, a namespace, or nothing for the whole cluster.
    pub fn place(&self) -> String {
        let Origin { namespace, report, image, .. } = &self.origin;
        let name = if report.is_empty() { image } else { report };
        if name.is_empty() { namespace.clone() } else { format!("{namespace}/{name}") }
    }
}
