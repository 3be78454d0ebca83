//! Decides whether a result is complete enough to answer the user's question.

use crate::advisory::{Assessment, Severity};
use crate::inventory::Sbom;

/// How complete a result must be to answer a question. Each level includes the ones before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Every package database and manifest was read.
    Metadata,
    /// Everything that looks like a package was also named.
    Packages,
    /// Every package was also checked against current advisories.
    Advisories,
}

/// Where the cause of a gap lies. Only a cause in the image can be excused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    Image,
    Feed,
}

/// Something that was not checked, so that an answer may be incomplete.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub reason: String,
    pub blame: Blame,
}

impl Gap {
    pub fn in_image(reason: String) -> Self {
        Self { reason, blame: Blame::Image }
    }

    pub fn in_feed(reason: String) -> Self {
        Self { reason, blame: Blame::Feed }
    }
}

impl Need {
    /// Returns the first gap, or `None` if the result has everything that is needed.
    pub fn gap(self, sbom: &Sbom, assessment: Option<&Assessment>) -> Option<Gap> {
        match (self, assessment) {
            _ if has_only_accepted_gaps(assessment) => None,
            (Self::Metadata, _) => sbom.unread_metadata().map(Gap::in_image),
            (Self::Packages, _) => sbom.gaps().into_iter().next().map(Gap::in_image),
            (Self::Advisories, None) => Some(Gap::in_feed(
                "no advisories were given, so vulnerabilities were not looked for".into(),
            )),
            (Self::Advisories, Some(Assessment { summary, .. })) => {
                let gap = if summary.feed_incomplete { Gap::in_feed } else { Gap::in_image };
                let unchecked = summary.gap().map(|reason| gap(reason.to_owned()));
                unchecked.or_else(|| Self::Packages.gap(sbom, None))
            }
        }
    }

    pub fn is_met(self, sbom: &Sbom, assessment: Option<&Assessment>) -> bool {
        self.gap(sbom, assessment).is_none()
    }

    /// Lists every gap once, for warnings: the first gap, then the inventory's other gaps.
    pub fn reasons(self, sbom: &Sbom, assessment: Option<&Assessment>) -> Vec<String> {
        let first = self.gap(sbom, assessment).map(|gap| gap.reason);
        // The summary has those of the inventory's gaps that are not accepted.
        let has_accepted = assessment.is_some_and(|it| !it.summary.accepted_gaps.is_empty());
        let mut reasons = if has_accepted { Vec::new() } else { sbom.gaps() };
        reasons.retain(|other| !first.as_ref().is_some_and(|first| first.contains(other)));
        first.into_iter().chain(reasons).collect()
    }

    /// Returns the highest level that a result can meet, given whether it was matched to a feed.
    pub fn highest_for(assessment: Option<&Assessment>) -> Self {
        if assessment.is_some() { Self::Advisories } else { Self::Packages }
    }
}

fn has_only_accepted_gaps(assessment: Option<&Assessment>) -> bool {
    assessment.is_some_and(|it| it.summary.gap().is_none() && !it.summary.accepted_gaps.is_empty())
}

/// Whether everything was checked and nothing was found.
pub fn is_all_clear(sbom: &Sbom, assessment: Option<&Assessment>) -> bool {
    let is_empty = |Assessment { summary, findings }: &Assessment| {
        // The counts matter too, since `--fixable` counts findings that it does not list.
        let counts = Severity::ALL.map(|severity| summary.count(severity));
        let mut counts = counts.into_iter().chain([summary.possible, summary.excepted]);
        findings.is_empty()
            && summary.accepted_gaps.is_empty()
            && counts.all(|count| count <= Some(0))
    };
    Need::Advisories.is_met(sbom, assessment) && assessment.is_some_and(is_empty)
}
