//! A bounded summary of a file's strings.
//!
//! Models store tokens, so a change to how they are made needs a new format version.

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Mention;
use super::mention::Mentions;

/// Only a string's last bytes are hashed, because a linker may put anything before it.
const MAX_HASHED_BYTES: usize = 64;
/// This is more than Node.js has, because a library linked into it may have only twenty strings and
/// sampling would lose them.
const MAX_TOKENS: usize = 1 << 17;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// All tokens of a file up to a ceiling. Tokens are hashes, so that is a fair sample, and two
/// samples can be compared below the lower ceiling.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sample {
    pub tokens: Vec<u32>,
    pub ceiling: u32,
}

impl Sample {
    /// Keeps the `limit` lowest of `tokens`, sorted.
    pub fn lowest(mut tokens: Vec<u32>, ceiling: u32, limit: usize) -> Self {
        tokens.sort_unstable();
        tokens.dedup();
        let ceiling = tokens.get(limit).map_or(ceiling, |first_left| first_left.saturating_sub(1));
        tokens.truncate(limit);
        Self { tokens, ceiling }
    }

    /// Whether the sample has `token`. The tokens must be sorted.
    pub fn has(&self, token: u32) -> bool {
        self.tokens.binary_search(&token).is_ok()
    }

    pub(super) fn up_to(&self, ceiling: u32) -> &[u32] {
        up_to(&self.tokens, ceiling)
    }

    /// Estimates how many tokens the whole file has.
    pub(super) fn estimated_total(&self) -> f64 {
        self.tokens.len() as f64 * f64::from(u32::MAX) / f64::from(self.ceiling.max(1))
    }
}

/// Returns those of the sorted `tokens` that are at most `ceiling`, which is usually all of them.
pub(super) fn up_to(tokens: &[u32], ceiling: u32) -> &[u32] {
    if tokens.last() <= Some(&ceiling) {
        return tokens;
    }
    &tokens[..tokens.partition_point(|&token| token <= ceiling)]
}

/// Gathers the tokens of a [`Sample`] in bounded memory and in order, each with its place in the file.
pub struct Sampler<P> {
    tokens: Vec<(u32, P)>,
    ceiling: u32,
    has_shrunk: bool,
}

impl<P> Default for Sampler<P> {
    fn default() -> Self {
        Self { tokens: Vec::new(), ceiling: u32::MAX, has_shrunk: false }
    }
}

impl<P> Sampler<P> {
    pub fn add(&mut self, token: u32, place: P) {
        if token <= self.ceiling {
            self.tokens.push((token, place));
            if self.tokens.len() == 2 * MAX_TOKENS {
                self.shrink();
            }
        }
    }

    /// Returns the tokens and their ceiling.
    pub fn finish(mut self) -> (Vec<(u32, P)>, u32) {
        if self.tokens.len() > MAX_TOKENS {
            self.shrink();
        }
        (self.tokens, self.ceiling)
    }

    fn shrink(&mut self) {
        self.has_shrunk = true;
        let mut seen = FxHashSet::with_capacity_and_hasher(self.tokens.len(), FxBuildHasher);
        self.tokens.retain(|&(token, _)| seen.insert(token));
        if self.tokens.len() > MAX_TOKENS {
            self.ceiling = *Vec::from_iter(seen).select_nth_unstable(MAX_TOKENS).1 - 1;
            self.tokens.retain(|&(token, _)| token <= self.ceiling);
        }
    }
}

/// A sample of one file's strings, with the versions that it mentions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    /// The kind says what the file is apart from its contents, such as a library's name for the
    /// linker. Code that was learned from another kind of file can only be a part of this one.
    pub kind: String,
    /// The file loads files of these kinds when it runs, and so has no copy of them.
    pub needs: Vec<String>,
    /// The tokens are in the file's order.
    pub strings: Sample,
    pub mentions: Vec<Mention>,
    /// This is the version in the file's name, which is used only as a last resort.
    pub named_version: Option<String>,
}

impl Sketch {
    /// Whether the file has this very string, as far as its sample tells.
    pub fn has(&self, language: StringRules, text: &str) -> bool {
        let wanted = token(language.seed, text.as_bytes());
        self.strings.tokens.iter().any(|&token| token | 1 == wanted | 1)
    }

    pub fn phrase_count(&self) -> usize {
        self.strings.tokens.iter().filter(|&&token| is_phrase(token)).count()
    }
}

/// Which of a language's strings are tokens.
#[derive(Debug, Clone, Copy)]
pub struct StringRules {
    /// Each language has its own hash seed, so that a port is not mistaken for its original.
    pub seed: u64,
    /// Shorter strings are shared by too much unrelated code.
    pub shortest: usize,
    /// Whether its compilers add the names of source files, which change from machine to machine.
    pub has_build_paths: bool,
}

/// Builds a [`Sketch`] from a file's strings in order, each with a place that the caller chooses.
pub struct Sketcher {
    language: StringRules,
    sampler: Sampler<u32>,
    mentions: Mentions,
}

impl Sketcher {
    pub fn new(language: StringRules) -> Self {
        Self { language, sampler: Sampler::default(), mentions: Mentions::default() }
    }

    pub fn add(&mut self, text: &[u8], place: u32) {
        let StringRules { seed, shortest, has_build_paths } = self.language;
        let has_dot = memchr::memchr(b'.', text).is_some();
        let has_space = text.len() >= shortest && memchr::memchr(b' ', text).is_some();
        self.mentions.add(text, has_dot, place);
        if text.len() < shortest || (has_build_paths && has_dot && !has_space) {
            return;
        }
        let token = token(seed, text) & !1 | u32::from(has_space && !is_assertion(text));
        self.sampler.add(token, place);
    }

    /// Returns the position that the next token will have, unless the sample shrinks.
    pub fn position(&self) -> usize {
        self.sampler.tokens.len()
    }

    /// Whether the sample still has every token that was added, and is sure to keep them.
    pub fn is_whole(&self) -> bool {
        !self.sampler.has_shrunk && self.position() <= MAX_TOKENS
    }

    /// Adds a string that is not a token, but may help to identify a version beside it.
    pub fn add_neighbour(&mut self, text: &[u8]) {
        self.mentions.add(text, false, 0);
    }

    /// Returns the sketch, and separately the tokens whose places are `set_aside`.
    pub fn finish(self, kind: String, set_aside: impl Fn(u32) -> bool) -> (Sketch, Vec<u32>) {
        let (sampled, ceiling) = self.sampler.finish();
        let (mut tokens, mut aside) = (Vec::new(), Vec::new());
        for (token, place) in sampled {
            if set_aside(place) { aside.push(token) } else { tokens.push(token) }
        }
        let strings = Sample { tokens, ceiling };
        let mentions = self.mentions.finish(set_aside);
        (Sketch { kind, needs: Vec::new(), strings, mentions, named_version: None }, aside)
    }
}

/// Whether the token is of text written for people, which identifies code far better than names do.
pub fn is_phrase(token: u32) -> bool {
    token & 1 == 1
}

/// Hashes a string. The result must never change, which no library's hasher promises.
pub fn token(seed: u64, text: &[u8]) -> u32 {
    let mix = |state: u64, word: u64| {
        let product = (state ^ word).wrapping_mul(GOLDEN_RATIO);
        product ^ product >> 29
    };
    let text = &text[text.len().saturating_sub(MAX_HASHED_BYTES)..];
    let (words, rest) = text.as_chunks();
    let start = mix(seed, text.len() as u64);
    let state = words.iter().fold(start, |state, &word| mix(state, u64::from_le_bytes(word)));
    // One load gives the same number as the loop does, without a branch for each byte.
    let last = match text.last_chunk() {
        Some(&word) => u64::from_be_bytes(word) & ((1 << (8 * rest.len())) - 1),
        None => rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (mix(mix(state, last), 0) >> 32) as u32
}

/// Whether the text looks like an assertion, which only some distributors compile in.
fn is_assertion(text: &[u8]) -> bool {
    memchr::memchr3_iter(b'=', b'<', b'>', text).any(|at| {
        matches!(text.get(at.saturating_sub(2)..=at + 1), Some([_, b' ', b'<' | b'>', b' ']))
            || matches!(&text[..=at], [.., b' ', b'=' | b'!' | b'<' | b'>', b'='])
    })
}
