//! What to fix first.

use std::cmp::Reverse;

use super::{Finding, Severity};

/// A finding's place in the order of urgency. The most urgent is the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    is_excepted: bool,
    is_possible: bool,
    is_exploited: Reverse<bool>,
    /// A probability's bits, which order as it does.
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

/// Stands in for a score from EPSS, so that a new critical flaw does not sink below old slight ones.
fn assumed_likelihood(severity: Severity) -> f64 {
    match severity {
        Severity::Critical => 0.01,
        Severity::High => 0.003,
        Severity::Medium => 0.001,
        Severity::Low => 0.0003,
        Severity::Unrated => 0.0001,
    }
}

/// The most urgent first, and the same order in every run.
pub fn sort(findings: &mut [Finding]) {
    fn key(finding: &Finding) -> impl Ord {
        (finding.rank(), &finding.package, &finding.id, &finding.package_id)
    }
    findings.sort_by(|left, right| key(left).cmp(&key(right)));
}
