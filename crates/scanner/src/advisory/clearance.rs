//! Collects what matching could not check, and derives the result's state from it.
//!
//! A gap is something in the image that was not looked at, or not against current advisories.
//! [`crate::policy`] decides what a gap means for a verdict.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::snapshot::NOT_FETCHED;
use super::triage::Exception;
use super::{AcceptedGap, Marker, State, Summary, Unchecked};
use crate::inventory::{Evidence, Package, Sbom};
use crate::text::{examples, printable};

/// A report has room for this many exceptions, whose reasons may be long.
const MAX_ACCEPTED_GAPS: usize = 8;

/// Whether a package may be another release than its `version` or its `version_range` says.
pub fn has_uncertain_version(package: &Package) -> bool {
    (package.version.is_none() && package.version_range.is_none())
        || (package.evidence == Evidence::Modified && !package.patched)
        || package.guessed
}

impl Summary {
    /// Says why the result is incomplete. Returns `None` exactly if the state is `Current`.
    pub fn gap(&self) -> Option<&str> {
        let cause = self.message.as_deref().unwrap_or("not matched against advisories");
        (self.state != State::Current).then_some(cause)
    }

    /// Whether an archive that the image needs is yet to be downloaded for the first time.
    pub fn awaits_download(&self) -> bool {
        self.gap().is_some_and(|cause| cause.contains(NOT_FETCHED))
    }

    /// Marks an earlier result as stale, for when it is kept because the feed is unavailable.
    #[must_use]
    pub fn into_stale(self, cause: Option<String>) -> Self {
        let mut summary =
            Self { state: State::Stale, message: cause, feed_incomplete: true, ..self };
        summary.hide_unproven_zeros(summary.exploited.is_some());
        summary
    }

    /// Makes the accepted gaps count again whose exceptions have ended.
    pub fn reopen_gaps(&mut self, has_ended: impl Fn(&Exception) -> bool) {
        let ended = self.accepted_gaps.extract_if(.., |it| has_ended(&it.exception));
        let ended =
            ended.map(|it| format!("the exception for the unchecked {} has expired", it.unchecked));
        let causes = ended.collect_vec();
        if !causes.is_empty() {
            self.message = Some(causes.into_iter().chain(self.message.take()).join("; "));
            self.state = State::Partial;
            self.hide_unproven_zeros(self.exploited.is_some());
        }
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
    /// An advisory affects only a part of the package's range of versions.
    WideRange,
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
    /// The keys are the exceptions' sources, and the sets name what each accepts.
    accepted: BTreeMap<&'a str, (&'a Exception, BTreeSet<&'a str>)>,
}

impl<'a> Gaps<'a> {
    /// Returns whether an exception accepts the gap, and notes it if so.
    pub fn accept(&mut self, marker: &'a dyn Marker, unchecked: Unchecked<'a>) -> bool {
        let Some(exception) = marker.accept(unchecked) else { return false };
        let (_, names) = self.accepted.entry(&exception.source).or_insert((exception, [].into()));
        names.insert(match unchecked {
            Unchecked::Package(package) => &package.name,
            Unchecked::Path(path) => path,
        });
        true
    }

    /// Sets the state and its message, which lists the gaps before the notes.
    pub fn conclude(
        mut self,
        sbom: &'a Sbom,
        marker: &'a dyn Marker,
        checked: usize,
        summary: &mut Summary,
    ) {
        let in_inventory = sbom.gaps_at(|path| !self.accept(marker, Unchecked::Path(path)));
        let accepted = self.accepted.values().sorted_by_key(|(it, _)| it.expires);
        let accepted = accepted.take(MAX_ACCEPTED_GAPS).map(|(exception, names)| AcceptedGap {
            unchecked: printable(&examples(names.iter()).unwrap_or_default()).into_owned(),
            exception: (*exception).clone(),
        });
        summary.accepted_gaps = accepted.collect();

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
                Doubt::WideRange => {
                    format!(
                        "known only by a range of versions, some of which are affected: {names}"
                    )
                }
                Doubt::GuessedName => {
                    format!("named by a guess, so findings are only possible: {names}")
                }
            })
        }));
        causes.extend(in_inventory);
        let state =
            match (checked + self.accepted.len(), causes.is_empty(), self.outdated.is_empty()) {
                (0, ..) => State::Unknown,
                (_, false, _) => State::Partial,
                (_, true, false) => State::Stale,
                (_, true, true) => State::Current,
            };
        if state == State::Unknown && causes.is_empty() {
            causes.push("the image has no package that advisories could name".into());
        }
        let message = causes.into_iter().chain(self.outdated).chain(self.notes).join("; ");
        (summary.state, summary.message) = (state, Some(message).filter(|it| !it.is_empty()));
    }
}
