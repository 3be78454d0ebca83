//! Checks proposed builds against a file, to find the projects that it really holds.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Build, Candidate, Profile, Sample, Sketch, version};
use crate::fingerprint::listing::PackageKey;
use crate::inventory::Release;

/// A file must have this share of a build's strings, plus `MARGIN` times the square root of the
/// sample's size. That makes 31% of 512 strings, 47% of 30 and 63% of 10.
const MIN_SHARE: f64 = 0.25;
const MARGIN: f64 = 1.2;
/// A linked-in project that is known only by names needs this higher share, because whole tables of
/// names recur in other projects.
const MIN_SHARE_OF_NAMES: f64 = 0.6;
/// Projects that differ in size by more than this are not forks: the smaller is part of the larger.
const MAX_FORK_SIZE_RATIO: f64 = 3.0;

/// A project whose code is in a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    /// The release has the version that the file states, if it states just one.
    pub release: Release,
    /// Whether the file is this project, as opposed to having it as a part.
    pub is_main_project: bool,
    /// This is the [`Sketch::kind`] of the closest learned build.
    pub kind: String,
    /// The file has this share of the closest learned build's strings.
    pub share: f64,
    /// The project accounts for about this share of the file's phrases.
    pub share_of_file: f64,
}

/// How to treat a project whose strings also belong to a much larger project in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excerpt {
    /// It is linked into the larger, as zlib is into Node.js.
    IsAPart,
    /// It was cut from the larger, as lodash's functions are, and may well be absent.
    IsNoEvidence,
}

/// How many of a build's tokens were sought in a file, and how many were present.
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

    fn is_significant(self, min_share: f64) -> bool {
        let sought = self.sought as f64;
        self.present as f64 > min_share * sought + MARGIN * sought.sqrt()
    }
}

/// A candidate that has enough of its strings in the file.
struct Confirmed<'m> {
    candidate: Candidate<'m>,
    tally: Tally,
}

/// Returns the candidates' projects that the file's strings confirm, the closest first.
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
    let is_significant =
        |Confirmed { candidate: Candidate { build, .. }, tally }: &Confirmed<'_>| {
            let names = if build.kind == sketch.kind { 0.0 } else { build.share_of_names() };
            tally.is_significant(MIN_SHARE + names * (MIN_SHARE_OF_NAMES - MIN_SHARE))
        };
    let confirmed: Vec<_> = tallied.filter(is_significant).collect();
    let mut remaining = unexplained(&confirmed, &file, excerpt);
    remaining.sort_by(|a, b| b.tally.share().total_cmp(&a.tally.share()));

    let alike = remaining.iter().filter(|found| found.candidate.build.kind == sketch.kind);
    let main = alike
        .max_by(|a, b| a.matched_strings().total_cmp(&b.matched_strings()))
        .map(|found| found.key());
    let phrases = sketch.phrase_count();
    let projects = remaining.iter().unique_by(|found| found.key());
    let matches = projects.filter_map(|closest| {
        let own = remaining.iter().filter(|found| found.key() == closest.key());
        let builds: Vec<&Build> = own.map(|found| found.candidate.build).collect();
        let is_main_project = main == Some(closest.key());
        if !is_main_project && !builds.iter().any(|build| build.is_linkable) {
            return None;
        }
        let learned = closest.candidate.profile.builds();
        let version = version::stated(sketch, &builds, learned, is_main_project);
        let release = Release { version, ..closest.candidate.build.release.clone() };
        Some(Match {
            release,
            is_main_project,
            kind: closest.candidate.build.kind.clone(),
            share: closest.tally.share(),
            share_of_file: closest.matched_strings() / phrases.max(1) as f64,
        })
    });
    matches.collect()
}

/// Returns the candidates that no other project explains. Only projects that share strings with a
/// candidate are tried, because no other could explain it.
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

    /// Estimates how many of the file's strings the build accounts for.
    fn matched_strings(&self) -> f64 {
        self.tally.share() * self.candidate.build.strings.estimated_total()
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
        if !overlaps || others.is_significant(MIN_SHARE) {
            return false;
        }
        let [own_size, other_size] =
            [self, other].map(|it| it.candidate.build.strings.estimated_total());
        match (own_size > MAX_FORK_SIZE_RATIO * other_size, excerpt) {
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

    /// Returns the tokens up to the other sample's ceiling, which are all that can be compared.
    fn comparable_with(&self, other: &Self) -> &[u32] {
        self.candidate.build.strings.up_to(other.candidate.build.strings.ceiling)
    }
}
