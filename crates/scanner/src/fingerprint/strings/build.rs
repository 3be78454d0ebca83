//! What is learned of one file of one release.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::version::Clues;
use super::{Sample, Sketch, is_phrase};
use crate::inventory::Release;

/// Enough to measure a share within a few points.
const LEARNED_TOKENS: usize = 512;
/// Fewer could turn up by chance.
const FEWEST_TOKENS: usize = 5;
/// A library, and one fork or program with a copy of it.
const MOST_HOLDERS: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub release: Release,
    /// The [`Sketch::kind`] of the file.
    pub kind: String,
    /// Whether other files can have it as a part, as they can a library and not a program.
    pub is_linkable: bool,
    pub strings: Sample,
    pub(super) clues: Clues,
}

impl Build {
    /// With this many phrases, the names beside them only add noise.
    pub const ENOUGH_PHRASES: usize = 24;

    /// `None` if the file has too few strings to be known by.
    pub fn of(release: &Release, sketch: &Sketch, is_linkable: bool) -> Option<Self> {
        let mut tokens = sketch.strings.tokens.clone();
        if sketch.phrase_count() >= Self::ENOUGH_PHRASES {
            tokens.retain(|&token| is_phrase(token));
        }
        let strings = Sample::lowest(tokens, sketch.strings.ceiling, LEARNED_TOKENS);
        (strings.tokens.len() >= FEWEST_TOKENS).then(|| Self {
            release: release.clone(),
            kind: sketch.kind.clone(),
            is_linkable,
            strings,
            clues: Clues::learn(release.version.as_deref(), sketch),
        })
    }

    /// The share of its tokens that are no phrases.
    pub fn share_of_names(&self) -> f64 {
        let tokens = &self.strings.tokens;
        tokens.iter().filter(|&&token| !is_phrase(token)).count() as f64 / tokens.len() as f64
    }

    /// Takes out the strings that several projects among `builds` have, as all that use one
    /// collection of helper code do, and then the builds that have too few left.
    pub fn forget_shared(builds: &mut Vec<Self>) {
        let held = builds.iter().flat_map(|build| {
            build.strings.tokens.iter().map(|&token| (token, &build.release.name))
        });
        let holders = held.unique().map(|(token, _)| token).counts();
        for build in builds.iter_mut() {
            build.strings.tokens.retain(|token| holders[token] <= MOST_HOLDERS);
        }
        builds.retain(|build| build.strings.tokens.len() >= Self::ENOUGH_PHRASES);
    }
}
