//! Decides which of the libraries that fit a jar are in it, and which version is certain.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::placement::{Placement, Relocation};
use crate::ecosystem::java::classes::{Digest, Folder};
use crate::ecosystem::java::manifest::is_spelling_of;
use crate::inventory::{Release, VersionRange};

/// The first three folders of a path name a project, as in `org/apache/logging`.
pub const PROJECT_DEPTH: usize = 3;
/// A library in which this many Java packages changed between releases changes with every release.
const MIN_CHANGING_FOLDERS: usize = 10;
const SHADING_WORDS: [&str; 4] = ["shade", "repackage", "relocate", "thirdparty"];

/// A jar, or all the classes that lie loose in an image.
pub struct Container<'a> {
    pub classes: &'a Digest,
    /// This holds the release that the jar's metadata gives, and whether that is a guess.
    pub identity: Option<(&'a Release, bool)>,
    /// Returns whether metadata already names the library of a placement.
    pub declares: &'a dyn Fn(&Placement<'_>) -> bool,
}

/// A library that was recognised in a `Container`.
pub struct ChosenLibrary {
    pub release: Release,
    pub version_range: Option<VersionRange>,
    pub closest_versions: Vec<String>,
    /// These are indexes into the container's folders.
    pub folders: Vec<usize>,
    /// This is true if the library is the jar itself, and false if it was merged into the jar.
    pub is_the_jar: bool,
    pub is_guess: bool,
}

impl Container<'_> {
    /// `range_of` bounds the version of a library that has none.
    pub fn choose(
        &self,
        mut placements: Vec<Placement<'_>>,
        range_of: impl Fn(&Placement<'_>) -> Option<VersionRange>,
    ) -> Vec<ChosenLibrary> {
        let fit = |it: &Placement<'_>| (it.is_exact(), it.percent_found(), it.whole_folders.len());
        placements.sort_by_key(|it| (it.library.name(), it.prefix, Reverse(fit(it))));
        let is_same = |a: &Placement<'_>, b: &Placement<'_>| {
            (a.library.name(), a.prefix) == (b.library.name(), b.prefix)
        };
        let mut copies: Vec<_> = placements.chunk_by(is_same).collect();
        copies.sort_by_cached_key(|builds| Reverse(((self.declares)(&builds[0]), fit(&builds[0]))));

        let (mut folders, mut classes) = (FxHashSet::default(), FxHashSet::default());
        let mut chosen = Vec::new();
        for builds in copies {
            // Several libraries may have been learned with the same classes, as after a split.
            let is_taken =
                |hit: &&(usize, &str)| classes.contains(*hit) || folders.contains(&hit.0);
            let is_free =
                |it: &Placement<'_>| 2 * it.hits.iter().filter(is_taken).count() <= it.hits.len();
            if let Some(first) = builds.iter().position(is_free) {
                let (builds, best) = (&builds[first..], &builds[first]);
                folders.extend(best.whole_folders.iter().copied());
                classes.extend(best.hits.iter().copied());
                chosen.extend(self.decide(builds).map(|library| {
                    let needs_range = library.release.version.is_none() && !library.is_guess;
                    let version_range = needs_range.then(|| range_of(best)).flatten();
                    ChosenLibrary { version_range, ..library }
                }));
            }
        }
        chosen
    }

    /// Picks the release to report. `builds` are of one library under one prefix, best first.
    fn decide<'p>(&self, builds: &[Placement<'p>]) -> Option<ChosenLibrary> {
        let best = &builds[0];
        if (self.declares)(best) {
            return None;
        }
        let versions = |holds: fn(&Placement<'p>) -> bool| {
            let builds = builds.iter().filter(move |build| holds(build));
            builds.filter_map(|build| build.library.version())
        };
        let exact = versions(Placement::is_exact).all_equal_value().ok();
        // A project's modules, however large, are often released again with the very same classes.
        let others = builds.iter().filter(|build| build.library.version() != exact);
        let changes = others.map(|other| best.exact_folders.saturating_sub(other.exact_folders));
        let changes_with_releases = changes.min() >= Some(MIN_CHANGING_FOLDERS);
        let mut version = exact.filter(|_| changes_with_releases);
        let mut closest: Vec<_> = versions(Placement::is_close).collect();
        let (mut is_the_jar, mut is_guess) = (false, false);
        let is_filled = best.kind != Relocation::Prefixed && self.is_filled_by(best);
        let is_in_place = best.kind == Relocation::None;
        let stated = self.classes.stated_version.as_deref();
        match self.identity {
            // An identified jar that holds only these classes, changed, is a fork or an imitation.
            Some((_, false)) if is_filled && !best.is_exact() && !is_shaded(best.prefix) => {
                return None;
            }
            // Two releases may have identical classes, so classes do not disprove a jar's version.
            Some((own, true))
                if is_in_place && artifact(&own.name) == artifact(best.library.name()) =>
            {
                let named = own.version.as_deref();
                (is_the_jar, is_guess) = (true, version.zip(named).is_some_and(|(a, b)| a != b));
                version = named.or(version);
            }
            // The jar has a name and version of its own, so it may be a renamed copy or a fork.
            Some((own, true))
                if is_filled && !best.is_exact() && own.version.is_some() && is_in_place =>
            {
                is_guess = true;
                closest.splice(..0, stated);
            }
            Some((_, true)) if is_in_place && is_filled => {
                is_the_jar = true;
                version = version.filter(|exact| stated.is_none_or(|it| is_spelling_of(it, exact)));
                closest.splice(..0, stated);
            }
            _ => {}
        }
        let closest = closest.into_iter().filter(|_| version.is_none()).unique();
        Some(ChosenLibrary {
            release: best.library.release(version),
            version_range: None,
            closest_versions: closest.map(str::to_owned).collect(),
            folders: best.folders.clone(),
            is_the_jar,
            is_guess,
        })
    }

    /// Returns whether all the jar's classes are this project's, and under twice the library's.
    fn is_filled_by(&self, placement: &Placement<'_>) -> bool {
        let all = &self.classes.folders;
        let own: FxHashSet<_> = placement.folders.iter().map(|&at| project(&all[at])).collect();
        let found: u64 = all.iter().map(|folder| u64::from(folder.count)).sum();
        found / 2 < placement.library.class_count()
            && all.iter().all(|folder| own.contains(project(folder)))
    }
}

pub fn is_shaded(path: &str) -> bool {
    SHADING_WORDS.iter().any(|word| path.contains(word))
}

fn project(folder: &Folder) -> &str {
    let end = folder.path.match_indices('/').nth(PROJECT_DEPTH - 1);
    &folder.path[..end.map_or(folder.path.len(), |(slash, _)| slash)]
}

/// Returns the part of a library's name that stays the same when it changes its group or its Scala
/// compiler, or moves from `javax` to `jakarta`.
pub fn artifact(name: &str) -> &str {
    let artifact = name.rsplit(':').next().unwrap_or(name);
    let artifact = artifact.split("_2.").next().unwrap_or(artifact);
    artifact.trim_start_matches("javax.").trim_start_matches("jakarta.")
}
