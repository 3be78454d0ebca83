//! Counts every finding, and keeps only the most urgent if an image has too many to hold.

use std::collections::HashMap;

use super::rank::{self, Rank};
use super::{Assessment, Finding, Severity, Summary};
use crate::inventory::{Package, Sbom};

/// Ten times what a neglected image has, and about 30 MB. A small image can claim one old release
/// in thousands of places, and so have millions.
pub const MAX_FINDINGS: usize = 50_000;

/// Says of each finding whether it is exploited or excepted.
pub trait Marker {
    /// Sets `exploited`, `epss` and `exception`.
    fn mark(&self, package: &Package, finding: &mut Finding);
    /// Whether findings that are not marked as exploited are known not to be.
    fn knows_exploited(&self) -> bool;
}

pub struct Unmarked;

impl Marker for Unmarked {
    fn mark(&self, _: &Package, _: &mut Finding) {}

    fn knows_exploited(&self) -> bool {
        false
    }
}

impl Assessment {
    /// Marks the listed findings anew, and counts and sorts them again.
    pub fn mark(&mut self, sbom: &Sbom, marker: &dyn Marker) {
        let packages: HashMap<_, _> = sbom.packages.iter().map(|it| (&it.id, it)).collect();
        // Starting from the summary keeps the findings that are counted and not listed.
        for finding in &mut self.findings {
            let Some(package) = packages.get(&finding.package_id) else { continue };
            self.summary.count_in(finding, -1);
            marker.mark(package, finding);
            self.summary.count_in(finding, 1);
        }
        self.summary.hide_unearned_zeros(marker.knows_exploited());
        rank::sort(&mut self.findings);
    }
}

impl Summary {
    fn count_in(&mut self, finding: &Finding, change: i32) {
        let add = |count: &mut Option<u32>| {
            *count = Some(count.unwrap_or(0).saturating_add_signed(change));
        };
        if finding.exception.is_some() {
            return add(&mut self.excepted);
        }
        if finding.possible {
            return add(&mut self.possible);
        }
        if finding.exploited == Some(true) {
            add(&mut self.exploited);
        }
        add(match finding.severity {
            Severity::Critical => &mut self.critical,
            Severity::High => &mut self.high,
            Severity::Medium => &mut self.medium,
            Severity::Low => &mut self.low,
            Severity::Unrated => &mut self.unrated,
        });
    }
}

#[derive(Default)]
pub struct Tally {
    /// Only its counts are filled.
    summary: Summary,
    kept: Vec<Finding>,
    unexcepted: usize,
    /// Once findings have been dropped, the rank from which no more are kept.
    cutoff: Option<Rank>,
}

impl Tally {
    pub fn add(&mut self, finding: Finding) {
        self.summary.count_in(&finding, 1);
        self.unexcepted += usize::from(finding.exception.is_none());
        if self.cutoff.is_none_or(|cutoff| finding.rank() < cutoff) {
            self.kept.push(finding);
        }
        if self.kept.len() > MAX_FINDINGS + MAX_FINDINGS / 4 {
            self.prune();
        }
    }

    /// Whether every finding that counts is listed.
    pub fn lists_all(&self) -> bool {
        self.unexcepted <= MAX_FINDINGS
    }

    /// The counts and the findings, without a state.
    pub fn into_assessment(mut self) -> Assessment {
        self.prune();
        Assessment { summary: self.summary, findings: self.kept }
    }

    fn prune(&mut self) {
        rank::sort(&mut self.kept);
        self.kept.truncate(MAX_FINDINGS);
        self.cutoff = self.kept.last().map(Finding::rank);
    }
}
