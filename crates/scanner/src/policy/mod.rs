//! Decides every verdict: exit codes, a report's `Ready` condition, and whether "nothing found"
//! may be said.
//!
//! Everything here is a pure function of an inventory, its findings and the user's policy, so the
//! command line, the operator and queries cannot disagree.

mod gap;
mod license;

use std::collections::HashSet;

pub use self::gap::{Blame, Gap, Need, is_all_clear};
pub use self::license::LicensePattern;
use crate::advisory::{Assessment, Finding, Severity, findings_in};
use crate::inventory::{Evidence, Package, Sbom};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// Nothing forbidden was found, but something could not be checked.
    Incomplete(Blame),
    /// Something forbidden was found. That fails the image even if the check was incomplete.
    Fail,
}

/// Something that an image must not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Forbidden {
    /// A package's files belong to a different release than its metadata claims.
    Conflict,
    /// A package's files differ from the release that its metadata names.
    Modified,
    /// A package has no metadata, and is not a copy inside another package.
    Undeclared,
    /// An open finding has this severity or a higher one.
    Severity(Severity),
    /// An open finding is known to be exploited.
    Exploited,
    /// A package cannot be had without one of the policy's denied licences.
    License,
}

/// One thing in an image that a policy forbids.
#[derive(Debug, Clone, Copy)]
pub struct Violation<'a> {
    pub forbidden: Forbidden,
    pub package: &'a Package,
    /// This is `None` if the package itself is forbidden.
    pub finding: Option<&'a Finding>,
}

/// What a user asks of an image. By default, that is only that its metadata can be read.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub forbidden: Vec<Forbidden>,
    pub denied_licenses: Vec<LicensePattern>,
    /// What is forbidden in these packages, of an earlier image, is not held against this one.
    pub baseline: Vec<Package>,
    /// Whether a gap is excused if its cause lies in the image.
    pub allows_incomplete: bool,
    /// Whether the catalogue of exploited vulnerabilities is too old to rely on.
    pub lacks_current_kev: bool,
}

impl Policy {
    pub fn verdict(&self, sbom: &Sbom, assessment: Option<&Assessment>) -> Verdict {
        if !self.violations(sbom, assessment).is_empty() {
            return Verdict::Fail;
        }
        let need = self.forbidden.iter().map(|it| it.need()).fold(Need::Metadata, Need::max);
        let lacks_kev = self.lacks_current_kev && self.forbidden.contains(&Forbidden::Exploited);
        let blame = need.gap(sbom, assessment).map(|gap| gap.blame);
        self.verdict_on_gaps(blame.into_iter().chain(lacks_kev.then_some(Blame::Feed)))
    }

    /// Lists what is forbidden and not in the baseline, in the order of `forbidden`.
    pub fn violations<'a>(
        &self,
        sbom: &'a Sbom,
        assessment: Option<&'a Assessment>,
    ) -> Vec<Violation<'a>> {
        let mut all = Vec::new();
        for &forbidden in &self.forbidden {
            let known = self.baseline.iter().filter(|it| self.forbids(forbidden, it));
            let known: HashSet<_> = known.map(Package::project).collect();
            let packages = sbom
                .packages
                .iter()
                .filter(|it| self.forbids(forbidden, it) && !known.contains(&it.project()));
            all.extend(packages.map(|package| Violation { forbidden, package, finding: None }));

            let findings = findings_in(sbom, assessment).filter(|(it, _)| forbidden.covers(it));
            all.extend(findings.map(|(it, package)| Violation {
                forbidden,
                package,
                finding: Some(it),
            }));
        }
        all
    }

    fn forbids(&self, forbidden: Forbidden, package: &Package) -> bool {
        match forbidden {
            Forbidden::Conflict => package.evidence == Evidence::Conflict,
            Forbidden::Modified => package.evidence == Evidence::Modified,
            // Legitimate packages vendor others without metadata.
            Forbidden::Undeclared => {
                matches!(package.evidence, Evidence::Fingerprint | Evidence::Inferred)
                    && package.parent.is_none()
            }
            Forbidden::License => {
                !LicensePattern::binding(&self.denied_licenses, package).is_empty()
            }
            Forbidden::Severity(_) | Forbidden::Exploited => false,
        }
    }

    /// Judges a search that found nothing forbidden, by the causes of its gaps.
    pub fn verdict_on_gaps(&self, causes: impl IntoIterator<Item = Blame>) -> Verdict {
        match causes.into_iter().max() {
            None => Verdict::Pass,
            // The feed is never excused, or its outage would pass every build.
            Some(Blame::Image) if self.allows_incomplete => Verdict::Pass,
            Some(blame) => Verdict::Incomplete(blame),
        }
    }
}

impl Forbidden {
    pub fn need(self) -> Need {
        match self {
            Self::Conflict | Self::Modified | Self::Undeclared | Self::License => Need::Metadata,
            Self::Severity(_) | Self::Exploited => Need::Advisories,
        }
    }

    /// Whether the finding is of this kind, open, and not in the baseline.
    pub fn covers(self, finding: &Finding) -> bool {
        let is_of_kind = match self {
            Self::Severity(lowest) => finding.severity >= lowest,
            Self::Exploited => finding.exploited == Some(true),
            Self::Conflict | Self::Modified | Self::Undeclared | Self::License => false,
        };
        is_of_kind && finding.is_open() && !finding.in_baseline
    }
}
