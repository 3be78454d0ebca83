//! What an answer could not look at.

use serde::Serialize;

use super::Origin;
use crate::advisory::{Assessment, inventory_gaps};
use crate::inventory::Sbom;

/// How far a survey could look.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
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

/// The fields of `origin` that are narrower than the gap are empty.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub origin: Origin,
    pub reason: String,
}

impl Gap {
    /// `NAMESPACE/REPORT`, `NAMESPACE/IMAGE`, a namespace, or nothing for the whole cluster.
    pub fn place(&self) -> String {
        let Origin { namespace, report, image, .. } = &self.origin;
        let name = if report.is_empty() { image } else { report };
        if name.is_empty() { namespace.clone() } else { format!("{namespace}/{name}") }
    }
}

/// Why findings may be missing, if they may.
pub fn vulnerability_gap(assessment: Option<&Assessment>) -> Option<String> {
    let unmatched = Some("no advisories were given, so vulnerabilities were not looked for");
    assessment.map_or(unmatched, |assessment| assessment.summary.gap()).map(str::to_owned)
}

/// `gap`, and those of the inventory that it does not name already.
pub fn with_inventory_gaps(gap: Option<&str>, sbom: &Sbom) -> Vec<String> {
    let is_named = |other: &String| gap.is_some_and(|gap| gap.contains(other));
    let others = inventory_gaps(sbom).into_iter().filter(|other| !is_named(other));
    gap.map(str::to_owned).into_iter().chain(others).collect()
}
