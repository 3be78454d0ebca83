//! `--fail-on`, and the exit code of a scan.

use clap::ValueEnum;
use layerprint_scanner::advisory::{Assessment, Severity};
use layerprint_scanner::inventory::Sbom;
use layerprint_scanner::policy::{Forbidden, Need, Policy};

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
    pub fn forbidden(self) -> Forbidden {
        match self {
            Self::Conflict => Forbidden::Conflict,
            Self::Modified => Forbidden::Modified,
            Self::Fingerprint => Forbidden::Undeclared,
            Self::Critical => Forbidden::Severity(Severity::Critical),
            Self::High => Forbidden::Severity(Severity::High),
            Self::Medium => Forbidden::Severity(Severity::Medium),
            Self::Low => Forbidden::Severity(Severity::Low),
            Self::Vulnerability => Forbidden::Severity(Severity::Unrated),
            Self::Exploited => Forbidden::Exploited,
        }
    }
}

/// Decides a scan's exit code from `--fail-on` and `--allow-incomplete`.
pub struct Gate<'a> {
    pub conditions: &'a [Condition],
    pub leniency: Leniency,
    pub lacks_current_kev: bool,
}

impl Gate<'_> {
    /// Asks the policy how the scan ends, and explains that on standard error.
    pub fn outcome(&self, sbom: &Sbom, assessment: Option<&Assessment>) -> Outcome {
        output::warn(Need::highest_for(assessment).reasons(sbom, assessment));
        self.warn_of_unrated(sbom, assessment);
        for condition in self.conditions {
            if let count @ 1.. = condition.forbidden().count(sbom, assessment)
                && let Some(value) = condition.to_possible_value()
            {
                output::remark(&format!("--fail-on {}: found {count}", value.get_name()));
            }
        }
        let policy = Policy {
            forbidden: self.conditions.iter().map(|it| it.forbidden()).collect(),
            lacks_current_kev: self.lacks_current_kev,
            ..self.leniency.policy()
        };
        self.leniency.outcome(policy.verdict(sbom, assessment))
    }

    fn warn_of_unrated(&self, sbom: &Sbom, assessment: Option<&Assessment>) {
        let thresholds = self.conditions.iter().filter_map(|it| match it.forbidden() {
            Forbidden::Severity(lowest) => Some(lowest),
            _ => None,
        });
        let at_least = |severity| Forbidden::Severity(severity).count(sbom, assessment);
        if thresholds.min() > Some(Severity::Unrated)
            && let unrated @ 1.. = at_least(Severity::Unrated) - at_least(Severity::Low)
        {
            let hint = "which only --fail-on vulnerability counts";
            output::warn([format!("findings without a rating, {hint}: {unrated}")]);
        }
    }
}
