//! Collects what matching could not check, and derives the result's state from it.
//!
//! A gap is something in the image that was not looked at, or not against current advisories.
//! [`crate::policy`] decides what a gap means for a verdict.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{State, Summary};
use crate::inventory::{Evidence, Package, Sbom};
use crate::text::examples;

/// Whether a package may be another release than its `version` says.
pub fn has_uncertain_version(package: &Package) -> bool {
    package.version.is_none() || package.evidence == Evidence::Modified || package.guessed
}

impl Summary {
    /// Says why the result is incomplete. Returns `None` exactly if the state is `Current`.
    pub fn gap(&self) -> Option<&str> {
        let cause = self.message.as_deref().unwrap_or("not matched against advisories");
        (self.state != State::Current).then_some(cause)
    }

    /// Marks an earlier result as stale, for when it is kept because the feed is unavailable.
    #[must_use]
    pub fn into_stale(self, cause: Option<String>) -> Self {
        let mut summary =
            Self { state: State::Stale, message: cause, feed_incomplete: true, ..self };
        summary.hide_unproven_zeros(summary.exploited.is_some());
        summary
    }

    /// Keeps a count of zero only if the state is `Current`. In other states it becomes unknown.
    pub(super) fn hide_unproven_zeros(&mut self, knows_exploited: bool) {
        let zero = self.gap().is_none().then_some(0);
        let Self { critical, high, medium, low, unrated, possible, exploited, .. } = self;
        for count in [critical, high, medium, low, unrated, possible, exploited] {
            *count = count.filter(|&count| count > 0).or(zero);
        }
        self.exploited = self.exploited.filter(|_| knows_exploited);
        self.excepted = self.excepted.filter(|&count| count > 0);
    }
}

/// Why a package's findings may be incomplete.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// No advisories were checked, for the reason given.
    NoAdvisories(String),
    NoVersion,
    UncertainVersion,
    GuessedName,
}

/// The gaps of one assessment.
#[derive(Default)]
pub struct Gaps<'a> {
    /// Each message names something that was not checked.
    pub incomplete: BTreeSet<String>,
    /// The values are the names of the packages that each doubt applies to.
    pub doubts: BTreeMap<Doubt, BTreeSet<&'a str>>,
    /// Each message names something that was checked against outdated advisories.
    pub outdated: BTreeSet<String>,
    /// These messages are worth showing, but do not change the state.
    pub notes: BTreeSet<String>,
}

impl Gaps<'_> {
    /// Returns the state and its message, which lists the gaps before the notes.
    pub fn conclude(self, sbom: &Sbom, checked: usize) -> (State, Option<String>) {
        let mut causes = Vec::from_iter(self.incomplete);
        causes.extend(self.doubts.iter().filter_map(|(doubt, names)| {
            let names = examples(names.iter())?;
            Some(match doubt {
                Doubt::NoAdvisories(cause) => {
                    format!("no advisories were checked for {names}: {cause}")
                }
                Doubt::NoVersion => format!("not checked for lack of a version: {names}"),
                Doubt::UncertainVersion => {
                    format!("matched by an uncertain version, so findings may be missing: {names}")
                }
                Doubt::GuessedName => {
                    format!("named by a guess, so findings are only possible: {names}")
                }
            })
        }));
        causes.extend(sbom.gaps());
        let state = match (checked, causes.is_empty(), self.outdated.is_empty()) {
            (0, ..) => State::Unknown,
            (_, false, _) => State::Partial,
            (_, true, false) => State::Stale,
            (_, true, true) => State::Current,
        };
        if state == State::Unknown && causes.is_empty() {
            causes.push("the image has no package that advisories could name".into());
        }
        let message = causes.into_iter().chain(self.outdated).chain(self.notes).join("; ");
        (state, Some(message).filter(|message| !message.is_empty()))
    }
}
