//! `--fail-on`, and the exit code of a scan.

use clap::ValueEnum;
use itertools::Itertools;
use layerprint_scanner::advisory::{Assessment, Finding, Severity};
use layerprint_scanner::inventory::{Sbom, title};
use layerprint_scanner::policy::{Forbidden, LicensePattern, Policy, Verdict, Violation};

use crate::output;

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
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
    /// A package under a licence that --deny-license names
    License,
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
            Self::License => Forbidden::License,
        }
    }
}

/// What a policy makes of one image.
pub struct Judgement<'a> {
    pub policy: &'a Policy,
    pub verdict: Verdict,
    pub violations: Vec<Violation<'a>>,
}

impl<'a> Judgement<'a> {
    pub fn of(policy: &'a Policy, sbom: &'a Sbom, assessment: Option<&'a Assessment>) -> Self {
        let (verdict, violations) =
            (policy.verdict(sbom, assessment), policy.violations(sbom, assessment));
        Self { policy, verdict, violations }
    }

    pub fn forbids(&self, finding: &Finding) -> bool {
        self.policy.forbidden.iter().any(|it| it.covers(finding))
    }

    /// Gives the verdict in a sentence, or `None` if nothing is forbidden.
    pub fn sentence(&self, has_baseline: bool) -> Option<String> {
        let forbidden = || self.policy.forbidden.iter().copied();
        forbidden().next()?;
        let new = if has_baseline { "new " } else { "" };
        let counted = |forbidden| {
            let (noun, which) = words(forbidden);
            let own = self.violations.iter().filter(|it| it.forbidden == forbidden);
            // One flaw in one source package is one row of the table.
            match own.unique_by(|it| (it.finding.map(|it| &it.id), it.package.project())).count() {
                0 if self.verdict == Verdict::Fail => None,
                0 => Some(format!("no {new}{noun}{which}")),
                count => Some(output::count(count, &format!("{new}{noun}")) + &which),
            }
        };
        let counts = forbidden().filter_map(counted).join("; ");
        Some(match self.verdict {
            Verdict::Fail => format!("FAILED: {counts}"),
            Verdict::Incomplete(_) => "INCOMPLETE: not everything was checked".to_owned(),
            Verdict::Pass => format!("PASSED: {counts}"),
        })
    }

    /// Describes each package that is forbidden in itself.
    pub fn packages(&self) -> impl Iterator<Item = String> {
        let packages = self.violations.iter().filter(|it| it.finding.is_none());
        let denied = &self.policy.denied_licenses;
        let described = packages.map(|&Violation { forbidden, package, .. }| match forbidden {
            Forbidden::License => {
                format!(
                    "{} is under {}",
                    title(package),
                    output::first_few(LicensePattern::binding(denied, package))
                )
            }
            _ => format!("{} is a package{}", title(package), words(forbidden).1),
        });
        described.unique()
    }

    /// Says on standard error which conditions hold.
    pub fn remark(&self, conditions: &[Condition]) {
        for condition in conditions {
            let own = self.violations.iter().filter(|it| it.forbidden == condition.forbidden());
            if let (count @ 1.., Some(value)) = (own.count(), condition.to_possible_value()) {
                output::remark(&format!("--fail-on {}: found {count}", value.get_name()));
            }
        }
    }

    /// Says what the gate could not judge, although it passes that.
    pub fn caveats(&self, sbom: &Sbom, assessment: Option<&Assessment>) -> Vec<String> {
        let thresholds = self.policy.forbidden.iter().filter_map(|it| match it {
            Forbidden::Severity(lowest) => Some(*lowest),
            _ => None,
        });
        let mut caveats = Vec::new();
        let findings = assessment.into_iter().flat_map(|it| &it.findings);
        let unrated = findings
            .filter(|it| it.is_open() && !it.in_baseline && it.severity == Severity::Unrated);
        if thresholds.min() > Some(Severity::Unrated)
            && let count @ 1.. = unrated.count()
        {
            let hint = "which only --fail-on vulnerability counts";
            caveats.push(format!("findings without a rating, {hint}: {count}"));
        }
        let unlicensed = sbom.packages.iter().filter(|it| it.licenses.is_empty());
        if !self.policy.denied_licenses.is_empty()
            && let count @ 1.. = unlicensed.count()
        {
            caveats.push(format!("packages that state no licence, and so are not denied: {count}"));
        }
        caveats
    }
}

/// Returns a noun, and the words that follow it.
fn words(forbidden: Forbidden) -> (&'static str, String) {
    match forbidden {
        Forbidden::Conflict => ("package", " whose metadata claims another release".into()),
        Forbidden::Modified => ("package", " with modified files".into()),
        Forbidden::Undeclared => ("package", " without metadata".into()),
        Forbidden::License => ("package", " under a denied licence".into()),
        Forbidden::Exploited => ("finding", " known to be exploited".into()),
        Forbidden::Severity(Severity::Unrated) => ("finding", String::new()),
        Forbidden::Severity(Severity::Critical) => ("finding", " rated critical".into()),
        Forbidden::Severity(lowest) => ("finding", format!(" rated {} or above", lowest.label())),
    }
}
