//! Keeps a package from being listed for strings that are not its own.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::script::{Named, Script, Trace};
use crate::fingerprint::strings::Build;

/// A learned fork of a package that is not learned, with which it shares all its longer literals.
pub struct Fork {
    pub name: &'static str,
    original: &'static str,
    /// The end of the code before a literal that only the fork has, and that literal.
    pub mark: (&'static [u8], &'static [u8]),
}

/// Until 1.2.1 source-map-js compiles its sorting function, and later it has messages of its own.
pub const FORKS: [Fork; 2] = [
    Fork { name: "source-map-js", original: "source-map", mark: (b"Function(", b"return ") },
    Fork {
        name: "source-map-js",
        original: "source-map",
        mark: (b"", b"Section offset line must not exceed "),
    },
];
/// What forks and other editions add to their original's name.
const EDITIONS: [&str; 5] = ["-js", "-es", "-esm", "-cjs", "-ts"];
/// A build with this share of single words is a table, such as of the methods of HTTP.
const WORDS_OF_A_TABLE: f64 = 0.8;

/// What a script and its companions say outright, against which its fingerprints are weighed.
pub struct Statements<'s> {
    pub traces: &'s BTreeSet<(Trace, Named)>,
    pub names_every_module: bool,
}

impl Statements<'_> {
    /// Whether `build` is worth confirming, or has only what common code shares.
    pub fn admit(&self, build: &Build, script: &Script) -> bool {
        let is_a_stray_table = self.names_every_module
            && build.share_of_names() >= WORDS_OF_A_TABLE
            && build.strings.tokens.len() < Build::MIN_PHRASES
            && !self.has(Trace::Module, &build.release.name);
        !is_a_stray_table && !rests_on_scattered_tags(build, script)
    }

    /// The package whose code was recognised as `name`'s, unless a named one accounts for it.
    pub fn owner<'n>(&self, name: &'n str, recognized: &BTreeSet<&str>) -> Option<&'n str> {
        if self.has(Trace::Module, name) || self.has(Trace::Mark, name) {
            return Some(name);
        }
        if let Some(fork) = FORKS.iter().find(|fork| fork.name == name) {
            return Some(fork.original);
        }
        // A scope more often holds a plugin than a fork, as `@emotion/react` shows.
        let ignores_scopes = self.names_every_module || self.has(Trace::Origin, name);
        let modules = self.traces.iter().take_while(|(trace, _)| *trace == Trace::Module);
        let is_explained = modules.map(|(_, named)| &*named.name).any(|other| {
            let unscoped = other.split_once('/').filter(|_| ignores_scopes).map(|it| it.1);
            stem(unscoped.unwrap_or(other)) == stem(name) && !recognized.contains(other)
        });
        (!is_explained).then_some(name)
    }

    fn has(&self, trace: Trace, name: &str) -> bool {
        let next = self.traces.range((trace, Named::new(name, None))..).next();
        next.is_some_and(|(found, named)| *found == trace && named.name == name)
    }
}

/// It is `lodash` for `lodash-es` and for `lodash.includes`.
fn stem(name: &str) -> &str {
    let name = name.split_once('.').map_or(name, |(stem, _)| stem);
    EDITIONS.iter().find_map(|edition| name.strip_suffix(edition)).unwrap_or(name)
}

/// Any code that checks types has tags such as `[object String]`. A package that has little else
/// declares them in one place, so they count only where most of them stand in a row.
fn rests_on_scattered_tags(build: &Build, script: &Script) -> bool {
    let is_own = |tag: &Option<u32>| tag.is_some_and(|tag| build.strings.has(tag));
    let rows = script.tags.split(|tag| !is_own(tag));
    let longest = rows.map(|row| row.iter().unique().count()).max().unwrap_or(0);
    let tags = script.tags.iter().filter(|tag| is_own(tag)).unique().count();
    if 3 * longest >= 2 * tags {
        return false;
    }
    let literals = script.sketch.strings.tokens.iter();
    let present: FxHashSet<_> = literals.filter(|&&token| build.strings.has(token)).collect();
    2 * tags > present.len() && present.len().saturating_sub(tags) < Build::MIN_PHRASES / 2
}
