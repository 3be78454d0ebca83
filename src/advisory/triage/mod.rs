//! What to fix first, and what was accepted.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The statement that accepts a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    /// Its VEX status: `not_affected`, `fixed`, or `affected` for a risk that is accepted.
    pub status: String,
    /// For `not_affected`, one of OpenVEX's justifications.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<String>,
    /// Why, in its author's words.
    pub reason: String,
    /// The file or resource that it comes from.
    pub source: String,
    /// When the finding counts again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires: Option<Timestamp>,
}
