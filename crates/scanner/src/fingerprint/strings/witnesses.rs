//! Finds the strings of a file that bound the version of a project in it.

use std::iter::successors;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Build, Sample, StringModel, is_phrase};
use crate::fingerprint::bounds::{Bounds, Membership, Proof};
use crate::inventory::VersionRange;

/// A string is the project's own only in a row of this many, since other code may have it too.
const MIN_ROW: usize = 3;
/// A row goes on past this many strings that no learned build has.
const MAX_GAP: usize = 3;
/// A string is near a row if at most this many others lie between them.
const MAX_DISTANCE: usize = 48;
/// Strings return and move more often than whole files do. See [`Proof::min_lead`].
const MIN_LEAD: f64 = 2.0;
/// With this many phrases, repeats show a second copy of the project.
const MIN_PHRASES_TO_COUNT_COPIES: usize = 4;

/// A file's tokens, indexed for the builds of many projects to be looked up in.
pub struct Occurrences {
    /// This gives the last position of each token in the file.
    last: FxHashMap<u32, usize>,
    /// For each position, this gives the one before it that has the same token.
    previous: Vec<Option<usize>>,
}

impl Occurrences {
    /// The sample's tokens must be in the file's order.
    pub fn of(sample: &Sample) -> Self {
        let mut last = FxHashMap::default();
        last.reserve(sample.tokens.len());
        let previous = sample.tokens.iter().zip(0..).map(|(&token, at)| last.insert(token, at));
        Self { previous: previous.collect(), last }
    }

    /// Whether a row of the strings of those `builds` that are of this `kind` lies near any of
    /// `positions`.
    pub fn has_row_near(&self, builds: &[&Build], kind: &str, positions: &[usize]) -> bool {
        let is_near = |at: usize| positions.iter().any(|it| it.abs_diff(at) <= MAX_DISTANCE);
        self.in_rows(builds, kind).into_iter().any(|(_, at)| is_near(at))
    }

    /// Returns the occurrences of the builds' tokens that stand in rows.
    fn in_rows(&self, builds: &[&Build], kind: &str) -> Vec<(u32, usize)> {
        let present =
            samples_of(builds, kind).flatten().filter_map(|it| self.last.get_key_value(it));
        let found =
            present.sorted_unstable_by_key(|it| it.1).dedup().flat_map(|(&token, &last)| {
                successors(Some(last), |&at| self.previous[at]).map(move |at| (token, at))
            });
        let found: Vec<_> = found.sorted_unstable_by_key(|it| it.1).collect();
        let rows = found.chunk_by(|a, b| b.1 - a.1 <= MAX_GAP + 1);
        let rows = rows.filter(|row| {
            row.len() >= MIN_ROW && row.iter().map(|it| it.0).unique().nth(MIN_ROW - 1).is_some()
        });
        rows.flatten().copied().collect()
    }
}

/// Returns the range that a file's strings prove. `builds` are all that were learned of one project,
/// and each of `samples` is compared with the builds of its kind.
pub fn range(
    model: &StringModel,
    builds: &[&Build],
    samples: &[(&str, &Occurrences)],
    min_witnesses: usize,
) -> Option<VersionRange> {
    let versions = builds.iter().map(|build| build.release.version.as_deref());
    let mut bounds = Bounds::new(builds.first()?.release.ecosystem, versions)?;
    let has_names: Vec<_> = builds.iter().map(|build| build.share_of_names() > 0.0).collect();
    let membership = |kind: &str, token: u32, number: usize| {
        let Build { strings, kind: learned_kind, .. } = builds[number];
        let is_sampled = token <= strings.ceiling && (is_phrase(token) || has_names[number]);
        let membership =
            || if is_sampled { strings.has(token).into() } else { Membership::Unknown };
        (learned_kind == kind).then(membership)
    };
    // Code moves between a package and its dependencies, which then lie beside it in the file.
    let is_own = |token: &u32| !model.is_shared(*token);
    for &(kind, occurrences) in samples {
        let tokens = occurrences.in_rows(builds, kind).into_iter().map(|(token, _)| token);
        let tokens: Vec<_> = tokens.sorted_unstable().collect();
        if has_several_copies(&tokens) {
            return None;
        }
        for token in tokens.into_iter().dedup().filter(is_own) {
            bounds.add(|number| membership(kind, token, number));
        }
    }
    if bounds.is_contested() {
        for &(kind, _) in samples {
            for token in samples_of(builds, kind).kmerge().dedup().copied().filter(is_own) {
                bounds.add_candidate(|number| membership(kind, token, number));
            }
        }
    }
    bounds.range(Proof { min_witnesses, min_lead: MIN_LEAD })
}

fn samples_of<'b>(builds: &[&'b Build], kind: &str) -> impl Iterator<Item = &'b [u32]> {
    builds.iter().filter(move |build| build.kind == kind).map(|build| &*build.strings.tokens)
}

/// Whether half of the phrases occur again. The bounds of one copy would not hold for the other.
fn has_several_copies(sorted_tokens: &[u32]) -> bool {
    let phrases = sorted_tokens.iter().filter(|&&token| is_phrase(token)).dedup_with_count();
    let (repeated, all) = phrases
        .fold((0, 0), |(repeated, all), (count, _)| (repeated + usize::from(count > 1), all + 1));
    all >= MIN_PHRASES_TO_COUNT_COPIES && 2 * repeated >= all
}
