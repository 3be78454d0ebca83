//! `--fail-on`, and the exit code of a scan.

use clap::ValueEnum;

use crate::advisory::{Assessment, Severity, State};
use crate::cli::Outcome;
use crate::inventory::{Evidence, Sbom};

pub const NEED_ADVISORIES: [&str; 5] = ["critical", "high", "medium", "low", "vulnerability"];

#[derive(Clone, Copy, ValueEnum)]
pub enum Condition {
    /// A package whose files are another release than its metadata claims
    Conflict,
    /// A package whose files differ from the release that its metadata names
    Modified,
    /// A package without metadata, other than a copy inside another
    Fingerprint,
    /// A critical vulnerability
    Critical,
    /// A vulnerability rated high or above
    High,
    /// A vulnerability rated medium or above
    Medium,
    /// A vulnerability rated low or above
    Low,
    /// Any vulnerability, rated or not
    Vulnerability,
}

enum Test {
    Evidence(Evidence),
    AtLeast(Severity),
}

impl Condition {
    fn test(self) -> Test {
        match self {
            Self::Conflict => Test::Evidence(Evidence::Conflict),
            Self::Modified => Test::Evidence(Evidence::Modified),
            Self::Fingerprint => Test::Evidence(Evidence::Fingerprint),
            Self::Critical => Test::AtLeast(Severity::Critical),
            Self::High => Test::AtLeast(Severity::High),
            Self::Medium => Test::AtLeast(Severity::Medium),
            Self::Low => Test::AtLeast(Severity::Low),
            Self::Vulnerability => Test::AtLeast(Severity::Unrated),
        }
    }

    fn count(self, sbom: &Sbom, assessment: Option<&Assessment>) -> usize {
        let findings = assessment.into_iter().flat_map(|assessment| &assessment.findings);
        match self.test() {
            // Honest packages vendor others without metadata.
            Test::Evidence(Evidence::Fingerprint) => {
                let outermost = sbom.packages.iter().filter(|package| package.parent.is_none());
                outermost.filter(|package| package.evidence == Evidence::Fingerprint).count()
            }
            Test::Evidence(evidence) => sbom.count(evidence),
            Test::AtLeast(floor) => findings.filter(|f| !f.possible && f.severity >= floor).count(),
        }
    }
}

/// How the scan ends, and the lines for standard error that say why.
pub fn judge(
    conditions: &[Condition],
    sbom: &Sbom,
    assessment: Option<&Assessment>,
) -> (Outcome, Vec<String>) {
    let mut outcome = Outcome::Success;
    let mut reasons = Vec::new();
    for problem in &sbom.problems {
        reasons.push(format!("warning: could not read {}: {}", problem.path, problem.cause));
        outcome = Outcome::Incomplete;
    }
    if let Some(Assessment { summary, .. }) = assessment {
        reasons.extend(summary.message.iter().map(|message| format!("warning: {message}")));
        // A gate on severity must not pass because the advisories were missing.
        let is_gated = conditions.iter().any(|it| matches!(it.test(), Test::AtLeast(_)));
        if is_gated && matches!(summary.state, State::Unknown | State::Partial) {
            outcome = Outcome::Incomplete;
        }
        let counts_all = conditions.iter().any(|it| matches!(it, Condition::Vulnerability));
        if let Some(unrated @ 1..) = summary.unrated.filter(|_| is_gated && !counts_all) {
            let hint = "which only --fail-on vulnerability counts";
            reasons.push(format!("warning: findings without a rating, {hint}: {unrated}"));
        }
    }
    for condition in conditions {
        let count = condition.count(sbom, assessment);
        if count > 0
            && let Some(value) = condition.to_possible_value()
        {
            reasons.push(format!("--fail-on {}: found {count}", value.get_name()));
            outcome = Outcome::Flagged;
        }
    }
    (outcome, reasons)
}
