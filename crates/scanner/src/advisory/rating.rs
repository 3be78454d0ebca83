//! The severity that a record gives a vulnerability.

use serde::{Deserialize, Serialize};

use super::Severity;
use super::osv::{Score, Specific};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rating {
    /// The advisory's issuer states this severity in words.
    pub stated: Option<Severity>,
    pub cvss: Option<Cvss>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cvss {
    pub score: f64,
    pub vector: String,
}

#[derive(Deserialize)]
struct SeverityField {
    severity: String,
}

impl Rating {
    pub(super) fn read(specific: &Specific<'_>, scores: &[Score]) -> Self {
        let stated = specific.read().and_then(|it: SeverityField| severity_named(&it.severity));
        let stated = stated.or_else(|| scores.iter().find_map(|it| severity_named(&it.score)));
        Self { stated, cvss: Cvss::highest(scores.iter().map(|it| it.score.as_str())) }
    }

    /// Fills in from `other` what this rating lacks.
    pub fn or(self, other: &Self) -> Self {
        Self {
            stated: self.stated.or(other.stated),
            cvss: self.cvss.or_else(|| other.cvss.clone()),
        }
    }

    /// Combines the highest stated severity with the highest score.
    pub(super) fn worst<'a>(ratings: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let scored = ratings.clone().filter_map(|rating| rating.cvss.as_ref());
        let cvss = scored.max_by(|left, right| left.score.total_cmp(&right.score)).cloned();
        Self { stated: ratings.filter_map(|rating| rating.stated).max(), cvss }
    }

    pub fn severity(&self) -> Option<Severity> {
        self.stated.or(self.cvss.as_ref().map(|cvss| severity_scored(cvss.score)))
    }
}

impl Cvss {
    /// Returns the highest score. Scores of the obsolete CVSS version 2 are a last resort.
    pub fn highest<'a>(vectors: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let parsed = vectors.into_iter().filter_map(|vector| {
            Some(Self { score: vector.parse::<cvss::Cvss>().ok()?.score(), vector: vector.into() })
        });
        let is_recent = |cvss: &Self| cvss.vector.starts_with("CVSS:");
        parsed.max_by(|a, b| is_recent(a).cmp(&is_recent(b)).then(a.score.total_cmp(&b.score)))
    }
}

pub fn severity_scored(score: f64) -> Severity {
    match score {
        9.0.. => Severity::Critical,
        7.0.. => Severity::High,
        4.0.. => Severity::Medium,
        _ => Severity::Low,
    }
}

pub fn severity_named(word: &str) -> Option<Severity> {
    match word.trim_end_matches('*').to_lowercase().as_str() {
        "critical" => Some(Severity::Critical),
        "high" | "important" => Some(Severity::High),
        "medium" | "moderate" => Some(Severity::Medium),
        "low" | "negligible" | "unimportant" => Some(Severity::Low),
        _ => None,
    }
}
