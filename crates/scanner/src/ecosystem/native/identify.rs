//! Names the projects in a program, and corrects the model by `forks.tsv` and `versions.tsv`.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::program::Program;
use crate::ecosystem::data;
use crate::fingerprint::package_key;
use crate::fingerprint::strings::witnesses::{self, Occurrences};
use crate::fingerprint::strings::{Excerpt, Match, Sketch, StringModel, sole_version};
use crate::inventory::VersionRange;

/// These runtimes are learned as shared libraries, but are just as often built as one program.
const RUNTIMES: [&str; 5] = ["lua", "node", "perl", "python", "ruby"];
/// If a runtime makes up no more of a file than this, the file only embeds it.
const MIN_RUNTIME_SHARE: f64 = 0.25;
/// Two builds of one release differ in some strings too, by their options and their compilers.
const MIN_WITNESSES: usize = 4;
const MAX_REDIS_VERSION_BYTES: usize = "10.10.10".len();

static VERSION_PATTERNS: LazyLock<Vec<[&str; 2]>> =
    LazyLock::new(|| data::rows(include_str!("versions.tsv")));
static FORKS: LazyLock<Vec<[&str; 4]>> = LazyLock::new(|| data::rows(include_str!("forks.tsv")));
const MARK_SEPARATOR: &str = " ; ";

/// Returns the projects whose code is in `program`.
pub fn identify(model: &StringModel, program: &Program) -> Vec<Match> {
    let sketch = program.with_symbols();
    let recognize = |sketch: &Sketch| {
        let mut matches = model.recognize(sketch, Excerpt::IsAPart);
        matches.retain_mut(|found| apply_corrections(found, program));
        if !matches.iter().any(|found| found.is_main_project)
            && let Some(next) = matches.iter_mut().find(|found| found.kind == sketch.kind)
        {
            next.is_main_project = true;
        }
        matches
    };
    let mut matches = recognize(&sketch);
    if !program.is_library() && !matches.iter().any(|found| found.is_main_project) {
        let is_runtime = |found: &&Match| {
            RUNTIMES.contains(&&*found.release.name) && found.share_of_file > MIN_RUNTIME_SHARE
        };
        // The program is matched again as the learned library, which has looser version rules.
        if let Some(kind) = matches.iter().find(is_runtime).map(|found| found.kind.clone()) {
            matches = recognize(&Sketch { kind, ..sketch });
        }
    }
    matches
}

/// Gives each match that states no version its range, if the program's strings prove one.
pub fn with_ranges(
    model: &StringModel,
    program: &Program,
    matches: Vec<Match>,
) -> Vec<(Match, Option<VersionRange>)> {
    let occurrences = LazyCell::new(|| Occurrences::of(&program.sketch.strings));
    let with_range = |found: Match| {
        let range = found.release.version.is_none().then(|| {
            let builds = model.builds_of(&package_key(&found.release));
            witnesses::range(model, &builds, &[(&found.kind, &occurrences)], MIN_WITNESSES)
        });
        (found, range.flatten())
    };
    matches.into_iter().map(with_range).collect()
}

/// Corrects the match's name and version, and returns whether it should still be reported.
fn apply_corrections(found: &mut Match, program: &Program) -> bool {
    let release = &mut found.release;
    let mut rows = FORKS.iter().filter(|[project, ..]| *project == release.name);
    let fork = rows.find_map(|&[_, fork, test, marks]| {
        let found = marks.split(MARK_SEPARATOR).find_map(|mark| find_mark(mark, program));
        (found.is_some() == (test == "has")).then(|| (fork, found.flatten()))
    });
    if let Some((fork, version)) = fork {
        if fork.is_empty() {
            return false;
        }
        (release.name, release.version) = (fork.to_owned(), version);
        // A fork's library may have its own soname, which the model has not learned.
        found.is_main_project |= program.sketch.kind.to_lowercase().ends_with(fork);
    } else if let Some([_, rule]) = VERSION_PATTERNS.iter().find(|[name, _]| *name == release.name)
        && let Some(version) = sole_version(versions(rule, program))
    {
        release.version = version;
    } else if let Some((_, version)) =
        program.returned_version.as_ref().filter(|it| it.0 == release.name)
    {
        release.version = Some(version.clone());
    } else if release.name == "redis" && release.version.is_none() {
        release.version = sole_version(redis_versions_in_build_id(program)).flatten();
    }
    true
}

/// Returns `None` if the program lacks the mark, and otherwise the version that the mark states.
#[expect(clippy::option_option, reason = "a mark may or may not give a version")]
fn find_mark(mark: &str, program: &Program) -> Option<Option<String>> {
    match mark.split_once(':')? {
        ("string", text) => program.has_string(text).then_some(None),
        ("crate", name) => program.crates.iter().any(|found| found.name == name).then_some(None),
        (_, pattern) => {
            let versions = versions(pattern, program);
            let stated = sole_version(versions.iter().filter(|version| !version.is_empty()));
            (!versions.is_empty()).then(|| stated.flatten())
        }
    }
}

/// Redis has a version string for each command, but only its own version starts its build id.
fn redis_versions_in_build_id(program: &Program) -> impl Iterator<Item = &String> {
    let openings = || program.sketch.mentions.iter().filter(|it| it.before.is_empty());
    let ids = openings().filter(|it| !it.is_bare() || it.version.len() > MAX_REDIS_VERSION_BYTES);
    let ids: Vec<_> = ids.filter(|it| !it.after.contains(' ')).map(|it| &it.version).collect();
    let bare = openings().filter(|it| it.after.is_empty()).map(|it| &it.version);
    bare.filter(|it| it.len() <= MAX_REDIS_VERSION_BYTES && it.matches('.').count() == 2)
        .filter(move |it| ids.iter().any(|id| id.len() > it.len() && id.starts_with(*it)))
}

fn versions(pattern: &str, program: &Program) -> Vec<String> {
    let pattern = Regex::new(pattern).expect("a test compiles every pattern");
    let found = program.sketch.mentions.iter().filter_map(|mention| {
        let text = mention.text();
        let groups = pattern.captures(&text)?;
        let parts = groups.iter().skip(1).flatten().map(|part| part.as_str());
        let unpadded =
            parts.map(|part| part.strip_prefix('0').filter(|n| n.len() == 1).unwrap_or(part));
        Some(unpadded.collect::<Vec<_>>().join("."))
    });
    found.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_well_formed_and_every_pattern_compiles() {
        assert!(FORKS.iter().all(|[_, _, test, _]| ["has", "lacks"].contains(test)));
        let marks = FORKS.iter().flat_map(|[.., marks]| marks.split(MARK_SEPARATOR));
        let patterns = marks.filter_map(|mark| match mark.split_once(':').unwrap() {
            ("string" | "crate", _) => None,
            ("pattern", pattern) => Some(pattern),
            _ => panic!("unknown mark: {mark}"),
        });
        for pattern in patterns.chain(VERSION_PATTERNS.iter().map(|[_, pattern]| *pattern)) {
            Regex::new(pattern).unwrap();
        }
    }
}
