//! Orders findings by urgency.

use std::cmp::Reverse;

use super::{Finding, Severity};

/// A finding's place in the order of urgency. The most urgent finding has the lowest rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    is_excepted: bool,
    is_possible: bool,
    is_exploited: Reverse<bool>,
    /// This holds the bits of a probability, which sort in the same order as its value.
    likelihood: Reverse<u64>,
    severity: Reverse<Severity>,
    has_fix: Reverse<bool>,
}

impl Finding {
    pub fn rank(&self) -> Rank {
        let likelihood = self.epss.unwrap_or_else(|| assumed_likelihood(self.severity));
        Rank {
            is_excepted: self.exception.is_some(),
            is_possible: self.possible,
            is_exploited: Reverse(self.exploited == Some(true)),
            likelihood: Reverse(likelihood.abs().to_bits()),
            severity: Reverse(self.severity),
            has_fix: Reverse(self.fixed_version.is_some()),
        }
    }
}

/// Estimates a missing EPSS score, so that a new critical finding does not rank below old minor
/// ones.
fn assumed_likelihood(severity: Severity) -> f64 {
    match severity {
        Severity::Critical => 0.01,
        Severity::High => 0.003,
        Severity::Medium => 0.001,
        Severity::Low => 0.0003,
        Severity::Unrated => 0.0001,
    }
}

/// Sorts the most urgent first, in the same order on every run.
pub fn sort(findings: &mut [Finding]) {
    fn key(finding: &Finding) -> impl Ord {
        (finding.rank(), &finding.package, &finding.id, &finding.package_id)
    }
    findings.sort_by(|left, right| key(left).cmp(&key(right)));
}
