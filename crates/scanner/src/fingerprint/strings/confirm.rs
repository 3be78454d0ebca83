//! From proposed builds to the projects that a file really holds.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Build, Candidate, Profile, Sample, Sketch, version};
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

/// What to make of a project whose strings a much larger one in the file has too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excerpt {
    /// It is linked into the larger, as zlib is into Node.js.
    IsAPart,
    /// It was cut from the larger, as lodash's functions are, and may well be absent.
    IsNoEvidence,
}

#[derive(Debug, Clone, Copy)]
struct Tally {
    present: usize,
    sought: usize,
}

impl Tally {
    fn of(tokens: impl Iterator<Item = u32>, file: &Sample) -> Self {
        let sought = tokens.filter(|&token| token <= file.ceiling);
        sought.fold(Self { present: 0, sought: 0 }, |Self { present, sought }, token| Self {
            present: present + usize::from(file.has(token)),
            sought: sought + 1,
        })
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
pub fn confirm(sketch: &Sketch, candidates: &[Candidate<'_>], excerpt: Excerpt) -> Vec<Match> {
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
    let mut standing = unexplained(&confirmed, &file, excerpt);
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

/// Those that no other project explains. Only one with strings in common could.
fn unexplained<'c, 'm>(
    confirmed: &'c [Confirmed<'m>],
    file: &Sample,
    excerpt: Excerpt,
) -> Vec<&'c Confirmed<'m>> {
    let projects: Vec<_> = confirmed.chunk_by(|a, b| a.key() == b.key()).collect();
    let mut holders = FxHashMap::<u32, Vec<usize>>::default();
    for (number, project) in projects.iter().enumerate() {
        let profiles = project.iter().map(|found| found.candidate.profile);
        let builds = profiles.dedup_by(|a, b| std::ptr::eq(*a, *b)).flat_map(Profile::builds);
        for &token in builds.flat_map(|build| &build.strings.tokens) {
            let holders = holders.entry(token).or_default();
            holders.extend((holders.last() != Some(&number)).then_some(number));
        }
    }
    let stands = |own: &&Confirmed<'_>| {
        let sharing = own.candidate.build.strings.tokens.iter().flat_map(|token| &holders[token]);
        let mut rivals = sharing.unique().flat_map(|&number| projects[number]);
        !rivals.any(|rival| rival.explains(own, file, excerpt))
    };
    confirmed.iter().filter(stands).collect()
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
    fn explains(&self, other: &Self, file: &Sample, excerpt: Excerpt) -> bool {
        if self.key() == other.key() {
            return false;
        }
        let others = other.apart_from(self, file);
        let comparable = other.comparable_with(self).len();
        // They overlap if a quarter of the other's strings, and two at least, are this one's too.
        let overlaps = 4 * (comparable - others.sought) >= comparable.max(8);
        if !overlaps || others.convinces(LEAST_SHARE) {
            return false;
        }
        let [own_size, other_size] = [self, other].map(|it| it.candidate.build.strings.whole());
        match (own_size > FORK_SIZE_RATIO * other_size, excerpt) {
            (true, Excerpt::IsNoEvidence) => true,
            (true, Excerpt::IsAPart) if 3 * others.sought < comparable => false,
            _ => others.share() < self.apart_from(other, file).share().min(0.5),
        }
    }

    fn apart_from(&self, other: &Self, file: &Sample) -> Tally {
        let others = other.candidate.profile.builds();
        let tokens = self.comparable_with(other).iter().copied();
        Tally::of(
            tokens.filter(|&token| !others.iter().any(|build| build.strings.has(token))),
            file,
        )
    }

    /// Its tokens that the other's sample would have, if the other had the string.
    fn comparable_with(&self, other: &Self) -> &[u32] {
        self.candidate.build.strings.up_to(other.candidate.build.strings.ceiling)
    }
}
