//! Maven's version order as OSV applies it, in which `1.0.RC1` and `1.0-RC1` differ.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::ecosystem::version::pieces::{Number, compare_padded, runs, split_digits, trim_end};

#[derive(Debug, Clone)]
pub struct Version(Vec<Token>);

/// One part of a version. A change between digits and letters counts as a hyphen.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    WordAfterDot(Qualifier),
    WordAfterHyphen(Qualifier),
    NumberAfterHyphen(Number),
    NumberAfterDot(Number),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Qualifier {
    Alpha,
    Beta,
    Milestone,
    Candidate,
    Snapshot,
    Release,
    ServicePack,
    Other(String),
}

impl Version {
    pub fn parse(text: &str) -> Self {
        let is_padding = |token: &Token| compare_with_absent(token).is_eq();
        let mut tokens = Vec::new();
        for (group_position, group) in text.to_lowercase().split('-').enumerate() {
            for (position, piece) in group.split('.').enumerate() {
                let mut after_dot = group_position == 0 || position > 0;
                let mut runs = runs(if piece.is_empty() { "0" } else { piece }).peekable();
                while let Some(run) = runs.next() {
                    if !after_dot {
                        trim_end(&mut tokens, is_padding);
                    }
                    let before_number = runs.peek().is_some();
                    tokens.push(match (Number::parse(run), after_dot) {
                        (Some(number), true) => Token::NumberAfterDot(number),
                        (Some(number), false) => Token::NumberAfterHyphen(number),
                        (None, true) => Token::WordAfterDot(qualifier(run, before_number)),
                        (None, false) => Token::WordAfterHyphen(qualifier(run, before_number)),
                    });
                    after_dot = false;
                }
            }
        }
        trim_end(&mut tokens, is_padding);
        Self(tokens)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        compare_padded(&self.0, &other.0, Token::cmp, compare_with_absent)
    }
}

/// Removes the `.jreN` from a version. One release may have several builds, such as `13.2.1.jre8`
/// and `13.2.1.jre11`. Advisories name one of them, and a jar's own metadata names none.
pub fn without_runtime(version: &str) -> Cow<'_, str> {
    match version.split_once(".jre").map(|(release, rest)| (release, split_digits(rest))) {
        Some((release, (java, rest))) if !java.is_empty() => format!("{release}{rest}").into(),
        _ => version.into(),
    }
}

fn qualifier(word: &str, before_number: bool) -> Qualifier {
    match (word, before_number) {
        ("alpha", _) | ("a", true) => Qualifier::Alpha,
        ("beta", _) | ("b", true) => Qualifier::Beta,
        ("milestone", _) | ("m", true) => Qualifier::Milestone,
        ("rc" | "cr", _) => Qualifier::Candidate,
        ("snapshot", _) => Qualifier::Snapshot,
        ("ga" | "final" | "release", _) => Qualifier::Release,
        ("sp", _) => Qualifier::ServicePack,
        _ => Qualifier::Other(word.into()),
    }
}

/// Compares a token with the padding of a shorter version: zero, or a final release.
fn compare_with_absent(token: &Token) -> Ordering {
    match token {
        Token::WordAfterDot(word) | Token::WordAfterHyphen(word) => word.cmp(&Qualifier::Release),
        Token::NumberAfterDot(number) | Token::NumberAfterHyphen(number) => {
            number.cmp(&Number::default())
        }
    }
}
