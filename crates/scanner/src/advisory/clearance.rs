//! The one rule for an all-clear: "nothing found" may be said only if there is no gap.
//!
//! A gap is something in the image that was not looked at, or not against current advisories. The
//! report's state, the gate, the metrics and `find` all go by what is decided here.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::record::shortened;
use super::{Assessment, State, Summary};
use crate::inventory::{Evidence, Package, Sbom};

/// A message names this many packages or paths.
const EXAMPLES: usize = 3;
/// Of each, since they come from the image.
const CHARACTERS: usize = 200;

/// What was seen in an image and not read or named, in words. It takes no advisories to tell.
pub fn inventory_gaps(sbom: &Sbom) -> Vec<String> {
    let unread = sbom.problems.iter().map(|it| format!("{}: {}", it.path, it.cause));
    let unread = examples(unread).map(|files| format!("could not read {files}"));
    let (bundles, folders): (Vec<_>, Vec<_>) =
        sbom.coverage.unrecognized.iter().partition(|it| it.is_bundle());
    let [bundles, folders] = [bundles, folders].map(|all| examples(all.iter().map(|it| &it.path)));
    let folders = folders.map(|paths| format!("no package was recognised in {paths}"));
    let bundles = bundles.map(|paths| {
        format!("without a source map, only some packages could be named in the bundle {paths}")
    });
    [unread, folders, bundles].into_iter().flatten().collect()
}

/// Why findings may be missing, if they may.
pub fn vulnerability_gap(assessment: Option<&Assessment>) -> Option<String> {
    let unmatched = Some("no advisories were given, so vulnerabilities were not looked for");
    assessment.map_or(unmatched, |assessment| assessment.summary.gap()).map(str::to_owned)
}

/// `gap`, and those of the inventory that it does not name already.
pub fn with_inventory_gaps(gap: Option<&str>, sbom: &Sbom) -> Vec<String> {
    let is_named = |other: &String| gap.is_some_and(|gap| gap.contains(other));
    let others = inventory_gaps(sbom).into_iter().filter(|other| !is_named(other));
    gap.map(str::to_owned).into_iter().chain(others).collect()
}

/// Whether a package may be another release than its `version` says.
pub fn has_uncertain_version(package: &Package) -> bool {
    package.version.is_none() || package.evidence == Evidence::Modified || package.guessed
}

impl Summary {
    /// Why this is no all-clear. `None` exactly if the state is Current.
    pub fn gap(&self) -> Option<&str> {
        let cause = self.message.as_deref().unwrap_or("not matched against advisories");
        (self.state != State::Current).then_some(cause)
    }

    /// For a result that stands because the feed cannot be had.
    #[must_use]
    pub fn into_stale(self, cause: Option<String>) -> Self {
        let mut summary =
            Self { state: State::Stale, message: cause, feed_incomplete: true, ..self };
        summary.hide_unearned_zeros(summary.exploited.is_some());
        summary
    }

    /// A count is zero only in an all-clear. Otherwise, none found means unknown.
    pub(super) fn hide_unearned_zeros(&mut self, knows_exploited: bool) {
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
    /// With the cause.
    NoAdvisories(String),
    NoVersion,
    UncertainVersion,
    GuessedName,
}

/// The gaps of one assessment.
#[derive(Default)]
pub struct Gaps<'a> {
    /// What was not looked at.
    pub incomplete: BTreeSet<String>,
    /// The names of the packages under each doubt.
    pub doubts: BTreeMap<Doubt, BTreeSet<&'a str>>,
    /// What was checked against advisories that are no longer current.
    pub outdated: BTreeSet<String>,
    /// No gaps, but worth knowing.
    pub notes: BTreeSet<String>,
}

impl Gaps<'_> {
    /// The state and its message, which gives the gaps before the notes.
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
        causes.extend(inventory_gaps(sbom));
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

/// `None` if there are none.
pub(super) fn examples(all: impl ExactSizeIterator<Item = impl AsRef<str>>) -> Option<String> {
    let count = all.len();
    let named = all.take(EXAMPLES).map(|it| shortened(it.as_ref(), CHARACTERS)).join(", ");
    (count > 0).then(|| if count > EXAMPLES { format!("{named} and others") } else { named })
}
