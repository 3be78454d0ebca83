//! What is learned of one file of one release.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::version::Clues;
use super::{Sample, Sketch, is_phrase};
use crate::inventory::Release;

/// A sample of this size measures a share to within a few percentage points.
const MAX_LEARNED_TOKENS: usize = 512;
/// Fewer tokens than this could match by chance.
const MIN_TOKENS: usize = 5;
/// A string may belong to this many projects: a library, and one fork or program with a copy of it.
const MAX_PROJECTS_PER_TOKEN: usize = 2;

/// The sampled strings and version clues of one file of one release.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub release: Release,
    /// This is the [`Sketch::kind`] of the file.
    pub kind: String,
    /// Whether it can be linked into other files, as a library can and a program cannot.
    pub is_linkable: bool,
    pub strings: Sample,
    pub(super) clues: Clues,
}

impl Build {
    /// With this many phrases, the names beside them only add noise.
    pub const MIN_PHRASES: usize = 24;

    /// Returns `None` if the file has too few strings to be recognised by.
    pub fn of(release: &Release, sketch: &Sketch, is_linkable: bool) -> Option<Self> {
        let mut tokens = sketch.strings.tokens.clone();
        if sketch.phrase_count() >= Self::MIN_PHRASES {
            tokens.retain(|&token| is_phrase(token));
        }
        let strings = Sample::lowest(tokens, sketch.strings.ceiling, MAX_LEARNED_TOKENS);
        (strings.tokens.len() >= MIN_TOKENS).then(|| Self {
            release: release.clone(),
            kind: sketch.kind.clone(),
            is_linkable,
            strings,
            clues: Clues::learn(release.version.as_deref(), sketch),
        })
    }

    /// Returns the share of the build's tokens that are names rather than phrases.
    pub fn share_of_names(&self) -> f64 {
        let tokens = &self.strings.tokens;
        tokens.iter().filter(|&&token| !is_phrase(token)).count() as f64 / tokens.len() as f64
    }

    /// Removes the strings that several projects among `builds` share, such as those of common
    /// helper code. It then drops the builds that have too few strings left.
    pub fn forget_shared(builds: &mut Vec<Self>) {
        let held = builds.iter().flat_map(|build| {
            build.strings.tokens.iter().map(|&token| (token, &build.release.name))
        });
        let holders = held.unique().map(|(token, _)| token).counts();
        for build in builds.iter_mut() {
            build.strings.tokens.retain(|token| holders[token] <= MAX_PROJECTS_PER_TOKEN);
        }
        builds.retain(|build| build.strings.tokens.len() >= Self::MIN_PHRASES);
    }
}
