//! `--fail-on`, and the exit code of a scan.

use clap::ValueEnum;
use layerprint_scanner::advisory::{Assessment, Finding, Severity, with_inventory_gaps};
use layerprint_scanner::inventory::{Evidence, Package, Sbom};

use crate::{Leniency, Outcome, output};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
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
    /// A vulnerability that CISA knows to be exploited
    Exploited,
}

impl Condition {
    pub fn is_on_findings(self) -> bool {
        !matches!(self, Self::Conflict | Self::Modified | Self::Fingerprint)
    }

    fn is_on_severity(self) -> bool {
        matches!(self, Self::Critical | Self::High | Self::Medium | Self::Low)
    }

    fn holds_for_package(self, package: &Package) -> bool {
        match (self, package.evidence) {
            (Self::Conflict, Evidence::Conflict) | (Self::Modified, Evidence::Modified) => true,
            // Honest packages vendor others without metadata.
            (Self::Fingerprint, Evidence::Fingerprint | Evidence::Inferred) => {
                package.parent.is_none()
            }
            _ => false,
        }
    }

    fn holds_for_finding(self, finding: &Finding) -> bool {
        match self {
            Self::Conflict | Self::Modified | Self::Fingerprint => false,
            Self::Critical => finding.severity >= Severity::Critical,
            Self::High => finding.severity >= Severity::High,
            Self::Medium => finding.severity >= Severity::Medium,
            Self::Low => finding.severity >= Severity::Low,
            Self::Vulnerability => true,
            Self::Exploited => finding.exploited == Some(true),
        }
    }
}

pub struct Gate<'a> {
    pub conditions: &'a [Condition],
    pub leniency: Leniency,
    pub has_stale_kev: bool,
}

impl Gate<'_> {
    /// How the scan ends. Standard error is told why.
    pub fn outcome(&self, sbom: &Sbom, assessment: Option<&Assessment>) -> Outcome {
        let has = |test: fn(Condition) -> bool| self.conditions.iter().copied().any(test);
        let gap = assessment.and_then(|assessment| assessment.summary.gap());
        output::warn(with_inventory_gaps(gap, sbom));
        let is_incomplete =
            !sbom.problems.is_empty() || (gap.is_some() && has(Condition::is_on_findings));

        let findings = assessment.into_iter().flat_map(|assessment| &assessment.findings);
        let open = findings.filter(|finding| finding.is_open());
        if has(Condition::is_on_severity)
            && !self.conditions.contains(&Condition::Vulnerability)
            && let unrated @ 1.. =
                open.clone().filter(|it| it.severity == Severity::Unrated).count()
        {
            let hint = "which only --fail-on vulnerability counts";
            output::warn([format!("findings without a rating, {hint}: {unrated}")]);
        }

        let lacks_advisories = assessment.is_some_and(|it| it.summary.feed_incomplete);
        let is_feed_at_fault = (lacks_advisories && has(Condition::is_on_findings))
            || (self.has_stale_kev && self.conditions.contains(&Condition::Exploited));
        let mut outcome = if is_feed_at_fault {
            self.leniency.outcome_of_feed_gap()
        } else {
            self.leniency.outcome(is_incomplete)
        };
        for condition in self.conditions {
            let count = sbom.packages.iter().filter(|it| condition.holds_for_package(it)).count()
                + open.clone().filter(|it| condition.holds_for_finding(it)).count();
            if count > 0
                && let Some(value) = condition.to_possible_value()
            {
                output::remark(&format!("--fail-on {}: found {count}", value.get_name()));
                outcome = Outcome::Flagged;
            }
        }
        outcome
    }
}
