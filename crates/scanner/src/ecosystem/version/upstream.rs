//! The versions of native projects, which follow no one scheme: `1.1.1w`, `9.3p1`, `3.13.0rc2`,
//! `7.1.1-21`, and the same with underscores in their tags.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;

use super::pieces::{Number, runs};

/// These words mark pre-releases, and are listed from earliest to latest.
const PREVIEWS: [&str; 5] = ["dev", "alpha", "beta", "pre", "rc"];
/// These words mark a plain release, and are ignored.
const RELEASE_WORDS: [&str; 4] = ["final", "stable", "release", "ga"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<Token>);

/// One part of a version. The variants are declared in the order in which they compare.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    Preview(usize),
    End,
    /// Letters after a release count its patches, as in `1.1.1w`.
    Patch(String),
    Number(Number),
}

pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    Some(Version::parse(left)?.cmp(&Version::parse(right)?))
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text).split(['+', ' ']).next()?.to_lowercase();
        let pieces = text.split(|c: char| !c.is_alphanumeric()).flat_map(runs);
        let mut pieces = pieces.filter(|piece| !RELEASE_WORDS.contains(piece)).peekable();
        let mut tokens = vec![Token::Number(Number::parse(pieces.next()?)?)];
        while let Some(piece) = pieces.next() {
            let word = match (piece, pieces.peek().and_then(|next| Number::parse(next))) {
                ("a", Some(_)) => "alpha",
                ("b", Some(_)) => "beta",
                ("preview", _) => "pre",
                _ => piece,
            };
            let preview = || PREVIEWS.iter().position(|it| *it == word).map(Token::Preview);
            let token = Number::parse(word).map(Token::Number).or_else(preview);
            push(&mut tokens, token.unwrap_or_else(|| Token::Patch(word.to_owned())));
        }
        push(&mut tokens, Token::End);
        Some(Self(tokens))
    }
}

/// Appends `token`. Zeros that end a run of numbers are dropped, so that `3.0` equals `3.0.0`.
fn push(tokens: &mut Vec<Token>, token: Token) {
    let is_number = |token: &Token| matches!(token, Token::Number(_));
    while !is_number(&token)
        && matches!(&tokens[..], [.., before, Token::Number(last)] if is_number(before) && last.is_zero())
    {
        tokens.pop();
    }
    tokens.push(token);
}

/// Writes a canonical form, so that equal versions are spelt alike.
impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces = self.0.iter().filter_map(|token| match token {
            Token::Preview(rank) => Some(PREVIEWS[*rank]),
            Token::End => None,
            Token::Patch(letters) => Some(letters),
            Token::Number(number) => Some(number.digits()),
        });
        pieces.format(".").fmt(formatter)
    }
}
