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
/// A path is compiled, so it counts for this many times its length.
const PATH_WEIGHT: usize = 16;

const ONE_SUBJECT: &str = "set either vulnerability or unchecked: true";
const NAMED_GAP: &str = "name the packages or paths that may go unchecked";

/// What is accepted, why, and until when.
#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "layerprint.dev",
    version = "v1alpha1",
    kind = "VulnerabilityException",
    shortname = "vex",
    namespaced,
    doc = "Accepts a vulnerability or a gap in this namespace. In the operator's own, it holds for all.",
    printcolumn(name = "Vulnerability", type_ = "string", json_path = ".spec.vulnerability"),
    printcolumn(name = "Status", type_ = "string", json_path = ".spec.status"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expires"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".spec.reason")
)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.vulnerability) != (has(self.unchecked) && self.unchecked)", "message": ONE_SUBJECT},
    {"rule": "has(self.vulnerability) || has(self.packages) || has(self.paths)", "message": NAMED_GAP},
]))]
pub struct VulnerabilityExceptionSpec {
    /// One of the vulnerability's ids, such as CVE-2024-3651.
    #[schemars(length(max = 128), regex(pattern = r"^[A-Za-z][A-Za-z0-9:._-]+$"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vulnerability: Option<String>,
    /// In place of a vulnerability, accepts that `packages`, and whatever lies at `paths`, could not
    /// be checked. Their findings still count, and so does a feed that is missing or stale.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// Only in these images: references, digests or purls, in which a name or a tag may hold `*`.
    /// They are compared with a report's `spec.image` and its digests. Absent means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub images: Vec<String>,
    /// Only in these packages: names or purls, with or without a version. Absent means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub packages: Vec<String>,
    /// Only at these paths, in which `*` stays within a folder and `**` does not. Absent means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub paths: Vec<String>,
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
    #[error("its images, packages and paths are over the limit of {} KiB", MAX_BYTES >> 10)]
    TooLarge,
    #[error("{0}")]
    Subject(&'static str),
}

impl VulnerabilityException {
    /// Estimates, in bytes, the cost of holding the exception and matching it.
    pub fn size(&self) -> usize {
        let patterns = self.spec.images.iter().chain(&self.spec.packages);
        let size = |pattern: &String| pattern.len().max(MIN_PATTERN_BYTES);
        let paths: usize = self.spec.paths.iter().map(size).sum();
        OVERHEAD_BYTES + patterns.map(size).sum::<usize>() + PATH_WEIGHT * paths
    }

    /// Converts the exception to a VEX statement, and returns that with its expiry time.
    pub fn statement(&self) -> Result<(Statement, Timestamp), InvalidException> {
        if self.size() > MAX_BYTES {
            return Err(InvalidException::TooLarge);
        }
        let spec = &self.spec;
        let expires = triage::parse_time(&spec.expires)?;
        let namespace = self.namespace().map(|it| it + "/").unwrap_or_default();
        let exception = Exception {
            status: spec.status.clone(),
            justification: spec.justification.clone(),
            reason: spec.reason.clone(),
            source: format!("VulnerabilityException {namespace}{}", self.name_any()),
            expires: Some(expires),
        };
        let (packages, paths) = (&spec.packages, &spec.paths);
        let statement = match (&spec.vulnerability, spec.unchecked) {
            (Some(id), false) => {
                Statement::accepting(id, exception).for_packages(packages)?.for_paths(paths)?
            }
            (None, true) if packages.is_empty() && paths.is_empty() => {
                return Err(InvalidException::Subject(NAMED_GAP));
            }
            (None, true) => Statement::accepting_gaps(packages, paths, exception)?,
            _ => return Err(InvalidException::Subject(ONE_SUBJECT)),
        };
        Ok((statement.for_images(&spec.images)?, expires))
    }
}

fn accepted_risk() -> String {
    "affected".into()
}
