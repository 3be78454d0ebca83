//! Prevents false positives from strings that a package shares with forks or with common code.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::script::{NamedPackage, Script, Trace};
use crate::fingerprint::strings::Build;

/// A fork that the model knows, which shares all its longer literals with an unknown original.
pub struct Fork {
    pub name: &'static str,
    original: &'static str,
    /// The second item is a literal that only the fork has, and the first is the code before it.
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
/// Forks and other editions add these suffixes to their original's name.
const EDITION_SUFFIXES: [&str; 5] = ["-js", "-es", "-esm", "-cjs", "-ts"];
/// A build with this share of single words is a lookup table, such as a list of HTTP methods.
const MIN_TABLE_WORD_SHARE: f64 = 0.8;

/// What a script and its companion files name explicitly. Fingerprints are checked against it.
pub struct ExplicitEvidence<'s> {
    pub traces: &'s BTreeSet<(Trace, NamedPackage)>,
    pub names_every_module: bool,
}

impl ExplicitEvidence<'_> {
    /// Returns `false` if `build` would match only by strings that much other code has too.
    /// `tags` has each of the script's type tags once.
    pub fn is_worth_confirming(&self, build: &Build, script: &Script, tags: &[u32]) -> bool {
        let is_a_stray_table = self.names_every_module
            && build.share_of_names() >= MIN_TABLE_WORD_SHARE
            && build.strings.tokens.len() < Build::MIN_PHRASES
            && !self.has(Trace::Module, &build.release.name);
        !is_a_stray_table && !rests_on_scattered_tags(build, script, tags)
    }

    /// Returns the package to list for a fingerprint match on `name`, which may be a fork's
    /// original. Returns `None` if another edition, named by a module path, explains the match.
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

    pub fn has(&self, trace: Trace, name: &str) -> bool {
        let next = self.traces.range((trace, NamedPackage::new(name, None))..).next();
        next.is_some_and(|(found, named)| *found == trace && named.name == name)
    }
}

/// Strips an edition's suffix, so that `lodash-es` and `lodash.includes` both give `lodash`.
fn stem(name: &str) -> &str {
    let name = name.split_once('.').map_or(name, |(stem, _)| stem);
    EDITION_SUFFIXES.iter().find_map(|edition| name.strip_suffix(edition)).unwrap_or(name)
}

/// Any code that checks types has tags such as `[object String]`. A package that has little else
/// declares them in one place, so they count only where most of them stand in a row.
fn rests_on_scattered_tags(build: &Build, script: &Script, tags: &[u32]) -> bool {
    let tags = tags.iter().filter(|&&tag| build.strings.has(tag)).count();
    if tags == 0 {
        return false;
    }
    let is_own = |tag: &Option<u32>| tag.is_some_and(|tag| build.strings.has(tag));
    let rows = script.tags.split(|tag| !is_own(tag));
    let longest = rows.map(|row| row.iter().unique().count()).max().unwrap_or(0);
    if 3 * longest >= 2 * tags {
        return false;
    }
    let literals = script.sketch.strings.tokens.iter();
    let present: FxHashSet<_> = literals.filter(|&&token| build.strings.has(token)).collect();
    2 * tags > present.len() && present.len().saturating_sub(tags) < Build::MIN_PHRASES / 2
}
