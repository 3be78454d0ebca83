//! Counts every finding, and keeps only the worst if an image has too many to hold.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Finding, Severity};

/// Ten times what a neglected image has, and about 30 MB. A small image can claim one old release
/// in thousands of places, and so have millions.
pub const MAX_FINDINGS: usize = 50_000;

/// Whether a finding is only possible, and its severity. The worst is the least.
type Class = (bool, Reverse<Severity>);

#[derive(Default)]
pub struct Worst {
    kept: Vec<Finding>,
    counts: HashMap<Class, usize>,
    /// Once findings have been dropped, the class from which no more are kept.
    cutoff: Option<Class>,
}

impl Worst {
    pub fn add(&mut self, finding: Finding) {
        let class = class(&finding);
        *self.counts.entry(class).or_default() += 1;
        if self.cutoff.is_none_or(|cutoff| class < cutoff) {
            self.kept.push(finding);
        }
        if self.kept.len() > MAX_FINDINGS + MAX_FINDINGS / 4 {
            self.prune();
        }
    }

    /// The number of findings, kept or not, that `counts` accepts by possibility and severity.
    pub fn count(&self, counts: impl Fn(bool, Severity) -> bool) -> usize {
        let chosen = self.counts.iter().filter(|&(&(possible, it), _)| counts(possible, it.0));
        chosen.map(|(_, count)| count).sum()
    }

    /// Certain findings before possible ones, and the most severe first.
    pub fn into_sorted(mut self) -> Vec<Finding> {
        self.prune();
        self.kept
    }

    fn prune(&mut self) {
        self.kept.sort_by(|left, right| rank(left).cmp(&rank(right)));
        self.kept.truncate(MAX_FINDINGS);
        self.cutoff = self.kept.last().map(class);
    }
}

fn class(finding: &Finding) -> Class {
    (finding.possible, Reverse(finding.severity))
}

fn rank(finding: &Finding) -> impl Ord {
    (class(finding), &finding.package, &finding.id, &finding.package_id)
}
