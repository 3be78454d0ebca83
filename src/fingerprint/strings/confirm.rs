//! From proposed builds to the projects that a file really holds.

use itertools::Itertools;

use super::{Build, Candidate, Sample, Sketch, version};
use crate::fingerprint::listing::PackageKey;
use crate::inventory::Release;

/// The share of a build's strings that a file must have, and a margin for small samples in units
/// of the root of their size: 31% of 512 strings, 47% of 30 and 63% of 10.
const LEAST_SHARE: f64 = 0.25;
const MARGIN: f64 = 1.2;
/// For a part that is known by mere names, of which whole tables recur in other projects.
const LEAST_SHARE_OF_NAMES: f64 = 0.6;
/// Projects that differ more in size are no forks, and the smaller is a part of the larger.
const FORK_SIZE_RATIO: f64 = 3.0;

/// A project whose code is in a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    /// With the version that the file states, if it states just one.
    pub release: Release,
    /// Whether the file is this project, as opposed to having it as a part.
    pub is_the_file: bool,
    /// The [`Sketch::kind`] of the closest learned build.
    pub kind: String,
    /// Of the strings of the closest learned build.
    pub share: f64,
    /// Of the file's phrases, by estimate.
    pub share_of_file: f64,
}

#[derive(Debug, Clone, Copy)]
struct Tally {
    present: usize,
    sought: usize,
}

impl Tally {
    fn of(tokens: impl Iterator<Item = u32>, file: &Sample) -> Self {
        let sought: Vec<_> = tokens.filter(|&token| token <= file.ceiling).collect();
        Self {
            present: sought.iter().filter(|&&token| file.has(token)).count(),
            sought: sought.len(),
        }
    }

    fn share(self) -> f64 {
        self.present as f64 / self.sought.max(1) as f64
    }

    fn convinces(self, least_share: f64) -> bool {
        let sought = self.sought as f64;
        self.present as f64 > least_share * sought + MARGIN * sought.sqrt()
    }
}

/// A candidate that has enough of its strings in the file.
struct Confirmed<'m> {
    candidate: Candidate<'m>,
    tally: Tally,
}

/// The candidates' projects that hold up, the closest first.
pub fn confirm(sketch: &Sketch, candidates: &[Candidate<'_>]) -> Vec<Match> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let file = Sample::lowest(sketch.strings.tokens.clone(), sketch.strings.ceiling, usize::MAX);
    let possible = candidates.iter().filter(|c| {
        c.build.kind == sketch.kind
            || (c.build.is_linkable && !sketch.needs.contains(&c.build.kind))
    });
    let tallied = possible.map(|&candidate| Confirmed {
        candidate,
        tally: Tally::of(candidate.build.strings.tokens.iter().copied(), &file),
    });
    let convinces = |Confirmed { candidate: Candidate { build, .. }, tally }: &Confirmed<'_>| {
        let names = if build.kind == sketch.kind { 0.0 } else { build.share_of_names() };
        tally.convinces(LEAST_SHARE + names * (LEAST_SHARE_OF_NAMES - LEAST_SHARE))
    };
    let confirmed: Vec<_> = tallied.filter(convinces).collect();
    let stands = |own: &&Confirmed<'_>| !confirmed.iter().any(|rival| rival.explains(own, &file));
    let mut standing: Vec<_> = confirmed.iter().filter(stands).collect();
    standing.sort_by(|a, b| b.tally.share().total_cmp(&a.tally.share()));

    let alike = standing.iter().filter(|found| found.candidate.build.kind == sketch.kind);
    let main = alike.max_by(|a, b| a.bulk().total_cmp(&b.bulk())).map(|found| found.key());
    let phrases = sketch.phrase_count();
    let projects = standing.iter().unique_by(|found| found.key());
    let matches = projects.filter_map(|closest| {
        let own = standing.iter().filter(|found| found.key() == closest.key());
        let builds: Vec<&Build> = own.map(|found| found.candidate.build).collect();
        let is_the_file = main == Some(closest.key());
        if !is_the_file && !builds.iter().any(|build| build.is_linkable) {
            return None;
        }
        let learned = closest.candidate.profile.builds();
        let version = version::stated(sketch, &builds, learned, is_the_file);
        let release = Release { version, ..closest.candidate.build.release.clone() };
        Some(Match {
            release,
            is_the_file,
            kind: closest.candidate.build.kind.clone(),
            share: closest.tally.share(),
            share_of_file: closest.bulk() / phrases.max(1) as f64,
        })
    });
    matches.collect()
}

impl<'m> Confirmed<'m> {
    fn key(&self) -> &'m PackageKey {
        self.candidate.profile.key()
    }

    /// How many of the file's strings it accounts for.
    fn bulk(&self) -> f64 {
        self.tally.share() * self.candidate.build.strings.whole()
    }

    /// Whether `other` was found only because it shares strings with this project, as a fork
    /// does. What decides is the strings that each has and the other never had.
    fn explains(&self, other: &Self, file: &Sample) -> bool {
        if self.key() == other.key() {
            return false;
        }
        let others = other.apart_from(self, file);
        let comparable = other.candidate.build.strings.up_to(self.ceiling()).len();
        let overlaps = 4 * (comparable - others.sought.min(comparable)) >= comparable.max(8);
        let is_part = self.candidate.build.strings.whole()
            > FORK_SIZE_RATIO * other.candidate.build.strings.whole()
            && 3 * others.sought < comparable;
        let lacks_its_own = || {
            !others.convinces(LEAST_SHARE)
                && others.share() < self.apart_from(other, file).share().min(0.5)
        };
        overlaps && !is_part && lacks_its_own()
    }

    fn apart_from(&self, other: &Self, file: &Sample) -> Tally {
        let others = other.candidate.profile.builds();
        let tokens = self.candidate.build.strings.up_to(other.ceiling()).iter().copied();
        Tally::of(
            tokens.filter(|&token| !others.iter().any(|build| build.strings.has(token))),
            file,
        )
    }

    fn ceiling(&self) -> u32 {
        self.candidate.build.strings.ceiling
    }
}
