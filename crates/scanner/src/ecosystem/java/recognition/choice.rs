//! Decides which of the libraries that fit a jar are in it, and which version is certain.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::placement::{Move, Placement};
use crate::ecosystem::java::classes::{Digest, Folder};
use crate::ecosystem::java::manifest::is_spelling_of;
use crate::inventory::Release;

/// This many folders of a path name a project, as in `org/apache/logging`.
pub const PROJECT_DEPTH: usize = 3;
const SHADING_WORDS: [&str; 4] = ["shade", "repackage", "relocate", "thirdparty"];

/// A jar, or all the classes that lie loose in an image.
pub struct Container<'a> {
    pub classes: &'a Digest,
    /// What the jar was taken for, and whether that is a guess.
    pub identity: Option<(&'a Release, bool)>,
    /// Whether metadata already names the library of a placement.
    pub declares: &'a dyn Fn(&Placement<'_>) -> bool,
}

pub struct Chosen {
    pub release: Release,
    pub closest_versions: Vec<String>,
    /// Positions among the container's folders.
    pub folders: Vec<usize>,
    /// Whether it is the jar itself, rather than something merged into it.
    pub is_the_jar: bool,
    pub is_guess: bool,
}

impl Container<'_> {
    pub fn choose(&self, mut placements: Vec<Placement<'_>>) -> Vec<Chosen> {
        let fit = |it: &Placement<'_>| (it.is_exact, it.percent_found(), it.whole_folders.len());
        placements.sort_by_key(|it| (it.library.name(), it.prefix, Reverse(fit(it))));
        let is_same = |a: &Placement<'_>, b: &Placement<'_>| {
            (a.library.name(), a.prefix) == (b.library.name(), b.prefix)
        };
        let mut copies: Vec<_> = placements.chunk_by(is_same).collect();
        copies.sort_by_cached_key(|builds| Reverse(((self.declares)(&builds[0]), fit(&builds[0]))));

        let (mut folders, mut classes) = (FxHashSet::default(), FxHashSet::default());
        let mut chosen = Vec::new();
        for builds in copies {
            let best = &builds[0];
            // Several libraries may have been learned with the same classes.
            let is_taken =
                |hit: &&(usize, &str)| classes.contains(*hit) || folders.contains(&hit.0);
            if 2 * best.hits.iter().filter(is_taken).count() <= best.hits.len() {
                folders.extend(best.whole_folders.iter().copied());
                classes.extend(best.hits.iter().copied());
                chosen.extend(self.decide(builds));
            }
        }
        chosen
    }

    /// `builds` are those of one library at one place, best first.
    fn decide<'p>(&self, builds: &[Placement<'p>]) -> Option<Chosen> {
        let best = &builds[0];
        if (self.declares)(best) {
            return None;
        }
        let versions = |holds: fn(&Placement<'p>) -> bool| {
            let builds = builds.iter().filter(move |build| holds(build));
            builds.filter_map(|build| build.library.version())
        };
        let exact = versions(|build| build.is_exact).all_equal_value().ok();
        // A project's modules, however large, are often released again with the very same classes.
        let changes_with_releases = versions(|_| true).any(|other| Some(other) != exact);
        let mut version = exact.filter(|_| changes_with_releases);
        let mut closest: Vec<_> = versions(Placement::is_close).collect();
        let (mut is_the_jar, mut is_guess) = (false, false);
        let is_filled = best.kind != Move::Prefixed && self.is_filled_by(best);
        let is_in_place = best.kind == Move::None;
        let stated = self.classes.stated_version.as_deref();
        match self.identity {
            // A jar that knows what it is, and has nothing else, is a fork or an imitation.
            Some((_, false)) if is_filled && !best.is_exact && !is_shaded(best.prefix) => {
                return None;
            }
            // Two releases may have the very same classes, so those do not disprove a jar's version.
            Some((own, true))
                if is_in_place && artifact(&own.name) == artifact(best.library.name()) =>
            {
                let named = own.version.as_deref();
                (is_the_jar, is_guess) = (true, version.zip(named).is_some_and(|(a, b)| a != b));
                version = named.or(version);
            }
            // It has a name and a version of its own, so it may be the library's twin or a fork.
            Some((own, true))
                if is_filled && !best.is_exact && own.version.is_some() && is_in_place =>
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
        Some(Chosen {
            release: best.library.release(version),
            closest_versions: closest.map(str::to_owned).collect(),
            folders: best.folders.clone(),
            is_the_jar,
            is_guess,
        })
    }

    /// Whether the jar has no classes of any other project.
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

/// What is left of a library's name when it changes its group or its Scala compiler, or moves from
/// `javax` to `jakarta`.
pub fn artifact(name: &str) -> &str {
    let artifact = name.rsplit(':').next().unwrap_or(name);
    let artifact = artifact.split("_2.").next().unwrap_or(artifact);
    artifact.trim_start_matches("javax.").trim_start_matches("jakarta.")
}
