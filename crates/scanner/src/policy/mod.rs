//! Decides every verdict: exit codes, a report's `Ready` condition, and whether "nothing found"
//! may be said.
//!
//! Everything here is a pure function of an inventory, its findings and the user's policy, so the
//! command line, the operator and queries cannot disagree.

mod gap;

pub use self::gap::{Blame, Gap, Need, is_all_clear};
use crate::advisory::{Assessment, Finding, Severity};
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
}

/// What a user asks of an image. By default, that is only that its metadata can be read.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub forbidden: Vec<Forbidden>,
    /// Whether a gap is excused if its cause lies in the image.
    pub allows_incomplete: bool,
    /// Whether the catalogue of exploited vulnerabilities is too old to rely on.
    pub lacks_current_kev: bool,
}

impl Policy {
    pub fn verdict(&self, sbom: &Sbom, assessment: Option<&Assessment>) -> Verdict {
        if self.forbidden.iter().any(|it| it.count(sbom, assessment) > 0) {
            return Verdict::Fail;
        }
        let need = self.forbidden.iter().map(|it| it.need()).fold(Need::Metadata, Need::max);
        let lacks_kev = self.lacks_current_kev && self.forbidden.contains(&Forbidden::Exploited);
        let blame = need.gap(sbom, assessment).map(|gap| gap.blame);
        self.verdict_on_gaps(blame.into_iter().chain(lacks_kev.then_some(Blame::Feed)))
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
            Self::Conflict | Self::Modified | Self::Undeclared => Need::Metadata,
            Self::Severity(_) | Self::Exploited => Need::Advisories,
        }
    }

    /// Counts the packages or the open findings that are of this kind.
    pub fn count(self, sbom: &Sbom, assessment: Option<&Assessment>) -> usize {
        let packages = |is_one: &dyn Fn(&Package) -> bool| {
            sbom.packages.iter().filter(|package| is_one(package)).count()
        };
        let findings = |is_one: &dyn Fn(&Finding) -> bool| {
            let all = assessment.into_iter().flat_map(|assessment| &assessment.findings);
            all.filter(|finding| finding.is_open() && is_one(finding)).count()
        };
        match self {
            Self::Conflict => sbom.count(Evidence::Conflict),
            Self::Modified => sbom.count(Evidence::Modified),
            // Legitimate packages vendor others without metadata.
            Self::Undeclared => packages(&|it| {
                matches!(it.evidence, Evidence::Fingerprint | Evidence::Inferred)
                    && it.parent.is_none()
            }),
            Self::Severity(lowest) => findings(&|it| it.severity >= lowest),
            Self::Exploited => findings(&|it| it.exploited == Some(true)),
        }
    }
}
