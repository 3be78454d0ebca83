//! The VulnerabilityException resource, which is the only one that users write.

#![expect(clippy::duplicated_attributes, reason = "it takes columns of one type for repeats")]

use jiff::Timestamp;
use kube::{CustomResource, ResourceExt};
use layerprint_scanner::advisory::triage::{self, Exception, Statement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// This is twice the size of a hundred long image references and a hundred purls.
const MAX_BYTES: usize = 64 << 10;
/// Every exception counts for this much in addition to its patterns.
const OVERHEAD_BYTES: usize = 128;
const MIN_PATTERN_BYTES: usize = 32;

/// What is accepted, why, and until when.
#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "layerprint.dev",
    version = "v1alpha1",
    kind = "VulnerabilityException",
    shortname = "vex",
    namespaced,
    doc = "Accepts a vulnerability in this namespace. In the operator's own, it holds for all.",
    printcolumn(name = "Vulnerability", type_ = "string", json_path = ".spec.vulnerability"),
    printcolumn(name = "Status", type_ = "string", json_path = ".spec.status"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expires"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".spec.reason")
)]
pub struct VulnerabilityExceptionSpec {
    /// One of the vulnerability's ids, such as CVE-2024-3651.
    #[schemars(length(max = 128), regex(pattern = r"^[A-Za-z][A-Za-z0-9:._-]+$"))]
    pub vulnerability: String,
    /// Only in these images: references, digests or purls, in which a name or a tag may hold `*`.
    /// They are compared with a report's `spec.image` and its digests. Absent means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub images: Vec<String>,
    /// Only in these packages: names or purls, with or without a version. Absent means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub packages: Vec<String>,
    /// Its VEX status: `affected` for a risk that is accepted, `not_affected` or `fixed`.
    #[serde(default = "accepted_risk")]
    #[schemars(extend("enum" = ["affected", "not_affected", "fixed"]))]
    pub status: String,
    /// For `not_affected`, one of OpenVEX's justifications.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = [
        "component_not_present",
        "vulnerable_code_not_present",
        "vulnerable_code_not_in_execute_path",
        "vulnerable_code_cannot_be_controlled_by_adversary",
        "inline_mitigations_already_exist",
    ]))]
    pub justification: Option<String>,
    /// Why. Whoever may read a report that it applies to sees this.
    #[schemars(length(max = 1024), regex(pattern = r"\S"))]
    pub reason: String,
    /// When the finding counts again: a time such as 2030-01-31T12:00:00Z, or the start of a day
    /// in UTC, such as 2030-01-31.
    #[schemars(extend("anyOf" = [{"format": "date"}, {"format": "date-time"}]))]
    pub expires: String,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidException {
    #[error("its expiry is no time: {0}")]
    Expiry(#[from] triage::Malformed),
    #[error(transparent)]
    Pattern(#[from] triage::Error),
    #[error("its images and packages are over the limit of {} KiB", MAX_BYTES >> 10)]
    TooLarge,
}

impl VulnerabilityException {
    /// Estimates, in bytes, the cost of holding the exception and matching it.
    pub fn size(&self) -> usize {
        let patterns = self.spec.images.iter().chain(&self.spec.packages);
        OVERHEAD_BYTES + patterns.map(|pattern| pattern.len().max(MIN_PATTERN_BYTES)).sum::<usize>()
    }

    /// Converts the exception to a VEX statement, and returns that with its expiry time.
    pub fn statement(&self) -> Result<(Statement, Timestamp), InvalidException> {
        if self.size() > MAX_BYTES {
            return Err(InvalidException::TooLarge);
        }
        let spec = &self.spec;
        let expires = triage::parse_time(&spec.expires)?;
        let namespace = self.namespace().unwrap_or_default();
        let exception = Exception {
            status: spec.status.clone(),
            justification: spec.justification.clone(),
            reason: spec.reason.clone(),
            source: format!("VulnerabilityException {namespace}/{}", self.name_any()),
            expires: Some(expires),
        };
        let statement = Statement::accepting(&spec.vulnerability, exception);
        Ok((statement.for_images(&spec.images)?.for_packages(&spec.packages)?, expires))
    }
}

fn accepted_risk() -> String {
    "affected".into()
}
