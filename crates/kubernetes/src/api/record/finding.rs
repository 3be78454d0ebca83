//! Findings, as a report lists and counts them.

use jiff::Timestamp;
use layerprint_scanner::advisory;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One vulnerability in one package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The vulnerability's CVE id, or its advisory's id if it has none.
    pub id: String,
    /// Its other ids, and those of the advisories that report it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The id of the affected package in this SBOM.
    pub package_id: String,
    /// The affected package's name.
    pub package: String,
    /// The installed version. For a possible finding, the closest release that is affected.
    pub version: String,
    /// The rating by the distribution or database that issued the advisory, or else by its CVSS
    /// score, or else by another advisory on the same CVE. Unrated if there is none of these.
    pub severity: Severity,
    /// The CVSS score, from 0 to 10.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The CVSS vector that gives the score.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vector: Option<String>,
    /// The first later version without the vulnerability. Absent if there is no fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_version: Option<String>,
    /// The vulnerability in one line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// Whether the match is uncertain: the package's version is not known and a release close to
    /// it is affected, its name or version is a guess, or the advisory's range has lost its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
    /// Whether CISA lists it as exploited. Absent if that catalogue was not consulted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploited: Option<bool>,
    /// EPSS: the probability, from 0 to 1, that it is exploited within 30 days.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epss: Option<f64>,
    /// Why it was accepted. An excepted finding is in no count, gate or alert.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<Exception>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum Severity {
    Unrated,
    Low,
    Medium,
    High,
    Critical,
}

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum State {
    Current,
    Partial,
    Stale,
    #[default]
    Unknown,
}

/// How many vulnerabilities an image has, and how far that can be trusted. A count is zero only if
/// the state is Current. In other states it is a lower bound, and absent if nothing was found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Current: everything in the image was checked against current advisories. Partial: something
    /// was not. Stale: the advisories are too old, or have stopped. Unknown: nothing was checked.
    pub state: State,
    /// What was not checked and why, and then notes that leave the state alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The number of critical findings. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub critical: Option<u32>,
    /// The number of findings of high severity. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<u32>,
    /// The number of findings of medium severity. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub medium: Option<u32>,
    /// The number of findings of low severity. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<u32>,
    /// The number of findings whose advisories give no severity. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unrated: Option<u32>,
    /// The number of possible findings, which the other counts leave out. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub possible: Option<u32>,
    /// The number of certain findings that CISA lists as exploited. Absent means unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploited: Option<u32>,
    /// The number of excepted findings, which the other counts leave out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excepted: Option<u32>,
    /// Whether the distribution's release is past its end of life.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub end_of_life: bool,
    /// Whether the feed is to blame for a gap: advisories that the image needs are missing,
    /// unreachable, unreadable or stale. `--allow-incomplete` does not excuse that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub feed_incomplete: bool,
    /// The ecosystems and distribution releases in the image that the feed does not cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_covered: Vec<String>,
    /// The number of packages that were not checked: those of `notCovered`, and those that belong
    /// to no ecosystem or have no usable version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked_packages: Option<u32>,
    /// The feed's age: when the least recently updated of the image's ecosystems last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub feed_updated: Option<Timestamp>,
}

convert! {
    struct Finding <=> advisory::Finding {
        id, aliases, package_id, package, version, score, vector, fixed_version, title, possible,
        exploited, epss
    }
    converted { severity }
    optional { exception }
}
convert! { enum Severity <=> advisory::Severity { Unrated, Low, Medium, High, Critical } }
convert! {
    struct Exception <=> advisory::triage::Exception {
        status, justification, reason, source, expires
    }
}
convert! { enum State <=> advisory::State { Current, Partial, Stale, Unknown } }
convert! {
    struct Summary <=> advisory::Summary {
        message, critical, high, medium, low, unrated, possible, exploited, excepted, end_of_life, feed_incomplete,
        not_covered, unchecked_packages, feed_updated
    }
    converted { state }
}
