//! The order of apk versions, such as `1.2.3a_rc1_p2~hash-r4`.

use crate::ecosystem::version::pieces::{Number, split_digits};

const PRERELEASE_SUFFIXES: [&str; 4] = ["alpha", "beta", "pre", "rc"];
const PATCH_SUFFIXES: [&str; 5] = ["cvs", "svn", "git", "hg", "p"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<Token>);

/// One part of a version. The variants are declared in ascending order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    /// apk stops parsing at the first text that it does not recognise.
    Malformed,
    Prerelease(usize, Number),
    End,
    Revision(Number),
    Hash(String),
    Patch(usize, Number),
    StrayDot,
    Letter(char),
    /// A component with a leading zero compares like the digits after a decimal point.
    Fraction(String),
    Number(Number),
}

impl Version {
    pub fn parse(mut text: &str) -> Self {
        let mut tokens = Vec::from_iter(text.starts_with('.').then_some(Token::StrayDot));
        while let Some((token, rest)) = next_token(text) {
            tokens.push(token);
            text = rest;
        }
        tokens.push(if text.is_empty() { Token::End } else { Token::Malformed });
        Self(tokens)
    }
}

fn next_token(text: &str) -> Option<(Token, &str)> {
    let mut characters = text.chars();
    let (first, tail) = (characters.next()?, characters.as_str());
    let (digits, rest) = split_digits(if first.is_ascii_digit() { text } else { tail });
    match first {
        '.' if digits.is_empty() => Some((Token::StrayDot, rest)),
        '.' if digits.starts_with('0') => Some((Token::Fraction(digits.into()), rest)),
        '.' | '0'..='9' => Some((Token::Number(Number::new(digits)), rest)),
        'a'..='z' => Some((Token::Letter(first), tail)),
        '~' => {
            let (hash, rest) =
                tail.split_at(tail.bytes().take_while(u8::is_ascii_hexdigit).count());
            Some((Token::Hash(hash.into()), rest))
        }
        '_' | '-' => {
            let (word, rest) =
                tail.split_at(tail.bytes().take_while(u8::is_ascii_lowercase).count());
            let (digits, rest) = split_digits(rest);
            let number = Number::new(digits);
            let rank = |words: &[&str]| words.iter().position(|known| *known == word);
            match (first, rank(&PRERELEASE_SUFFIXES), rank(&PATCH_SUFFIXES)) {
                ('-', ..) if word == "r" => Some((Token::Revision(number), rest)),
                ('_', Some(rank), _) => Some((Token::Prerelease(rank, number), rest)),
                ('_', _, Some(rank)) => Some((Token::Patch(rank, number), rest)),
                _ => None,
            }
        }
        _ => None,
    }
}
