//! Checks proposed builds against a file, to find the projects that it really holds.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::profile::holders_of_shared_tokens;
use super::sketch::up_to;
use super::{Build, Candidate, Sample, Sketch, version};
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

/// The tokens of a build that a file's sample could have, and those that it has. Both are sorted.
#[derive(Default)]
struct Probe {
    sought: Vec<u32>,
    present: Vec<u32>,
}

impl Probe {
    fn of(sought: &[u32], file: &FxHashSet<u32>) -> Self {
        let present = sought.iter().copied().filter(|token| file.contains(token)).collect();
        Self { sought: sought.to_vec(), present }
    }

    fn up_to(&self, ceiling: u32) -> Tally {
        let count = |tokens: &[u32]| up_to(tokens, ceiling).len();
        Tally { present: count(&self.present), sought: count(&self.sought) }
    }
}

/// How many of a build's tokens were sought in a file, and how many were present.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    present: usize,
    sought: usize,
}

impl Tally {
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
    probe: Probe,
    tally: Tally,
}

/// Returns the candidates' projects that the file's strings confirm, the closest first.
pub fn confirm(sketch: &Sketch, candidates: &[Candidate<'_>], excerpt: Excerpt) -> Vec<Match> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let file = sketch.strings.tokens.iter().copied().collect();
    let possible = candidates.iter().filter(|c| {
        c.build.kind == sketch.kind
            || (c.build.is_linkable && !sketch.needs.contains(&c.build.kind))
    });
    let tallied = possible.map(|&candidate| {
        let probe = Probe::of(candidate.build.strings.up_to(sketch.strings.ceiling), &file);
        Confirmed { candidate, tally: probe.up_to(u32::MAX), probe }
    });
    let is_significant =
        |Confirmed { candidate: Candidate { build, .. }, tally, .. }: &Confirmed<'_>| {
            let names = if build.kind == sketch.kind { 0.0 } else { build.share_of_names() };
            tally.is_significant(MIN_SHARE + names * (MIN_SHARE_OF_NAMES - MIN_SHARE))
        };
    let confirmed: Vec<_> = tallied.filter(is_significant).collect();
    let mut remaining = unexplained(&confirmed, excerpt);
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
            share_of_file: closest.matched_strings() / phrases.max(1) as f64,
        })
    });
    matches.collect()
}

/// Returns the candidates that no other project explains. Only projects that share strings with a
/// candidate are tried, because no other could explain it.
fn unexplained<'c, 'm>(confirmed: &'c [Confirmed<'m>], excerpt: Excerpt) -> Vec<&'c Confirmed<'m>> {
    let projects: Vec<_> = confirmed.chunk_by(|a, b| a.key() == b.key()).collect();
    let profiles = projects.iter().enumerate().flat_map(|(project, builds)| {
        builds.iter().map(move |found| (project, found.candidate.profile))
    });
    let holders = holders_of_shared_tokens(profiles.dedup_by(|a, b| std::ptr::eq(a.1, b.1)));
    let rivals = projects.iter().enumerate().map(|(project, builds)| {
        builds.iter().map(|confirmed| Rival::of(confirmed, project, &holders)).collect_vec()
    });
    let rivals: Vec<_> = rivals.collect();
    // A project that was itself found only through a third explains nothing, because it is not there.
    let is_explained = |own: &Rival<'_, '_>| {
        own.explainers(&rivals, excerpt)
            .any(|rival| rival.explainers(&rivals, excerpt).all(|it| it.project == own.project))
    };
    rivals.iter().flatten().filter(|own| !is_explained(own)).map(|rival| rival.confirmed).collect()
}

impl<'m> Confirmed<'m> {
    fn key(&self) -> &'m PackageKey {
        self.candidate.profile.key()
    }

    fn strings(&self) -> &'m Sample {
        &self.candidate.build.strings
    }

    /// Estimates how many of the file's strings the build accounts for.
    fn matched_strings(&self) -> f64 {
        self.tally.share() * self.strings().estimated_total()
    }
}

/// A confirmed build, with what it has in common with each other project.
struct Rival<'c, 'm> {
    confirmed: &'c Confirmed<'m>,
    project: usize,
    shared: FxHashMap<usize, Probe>,
}

impl<'c, 'm> Rival<'c, 'm> {
    fn of(
        confirmed: &'c Confirmed<'m>,
        project: usize,
        holders: &FxHashMap<u32, Vec<usize>>,
    ) -> Self {
        let Probe { sought, present } = &confirmed.probe;
        let mut shared = FxHashMap::<usize, Probe>::default();
        for (position, token) in confirmed.strings().tokens.iter().enumerate() {
            for &other in holders.get(token).into_iter().flatten().filter(|&&it| it != project) {
                let common = shared.entry(other).or_default();
                common.sought.extend((position < sought.len()).then_some(token));
                common.present.extend(present.binary_search(token).is_ok().then_some(token));
            }
        }
        Self { confirmed, project, shared }
    }

    /// Returns the builds that explain this one. `rivals` has those of each project.
    fn explainers<'r>(
        &'r self,
        rivals: &'r [Vec<Self>],
        excerpt: Excerpt,
    ) -> impl Iterator<Item = &'r Self> {
        let sharing = self.shared.keys().flat_map(|&project| &rivals[project]);
        sharing.filter(move |rival| rival.explains(self, excerpt))
    }

    /// Whether `other` was found only because it shares strings with this project, as a fork
    /// does. What decides is the strings that each has and the other never had.
    fn explains(&self, other: &Self, excerpt: Excerpt) -> bool {
        if self.confirmed.key() == other.confirmed.key() {
            return false;
        }
        let [own_strings, other_strings] = [self, other].map(|it| it.confirmed.strings());
        let others = other.apart_from(self);
        let comparable = other_strings.up_to(own_strings.ceiling).len();
        // They overlap if a quarter of the other's strings, and two at least, are this one's too.
        let overlaps = 4 * (comparable - others.sought) >= comparable.max(8);
        if !overlaps || others.is_significant(MIN_SHARE) {
            return false;
        }
        let is_much_larger =
            own_strings.estimated_total() > MAX_FORK_SIZE_RATIO * other_strings.estimated_total();
        match (is_much_larger, excerpt) {
            (true, Excerpt::IsNoEvidence) => true,
            (true, Excerpt::IsAPart) if 3 * others.sought < comparable => false,
            _ => others.share() < self.apart_from(other).share().min(0.5),
        }
    }

    /// Tallies the tokens that `other`'s project lacks. Only those up to its ceiling can be compared.
    fn apart_from(&self, other: &Self) -> Tally {
        let ceiling = other.confirmed.strings().ceiling;
        let all = self.confirmed.probe.up_to(ceiling);
        let common =
            self.shared.get(&other.project).map(|it| it.up_to(ceiling)).unwrap_or_default();
        Tally { present: all.present - common.present, sought: all.sought - common.sought }
    }
}
