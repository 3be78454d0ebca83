//! Compares semantic versions. It also accepts any number of components, as NuGet has, and Go's
//! prefixes and pre-releases such as `go1.21rc2`.

use std::cmp::Ordering;

use super::pieces::{Number, runs, trim_end};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: Vec<Number>,
    stage: Stage,
}

/// Whether a version is a pre-release, which sorts before the release.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Preview(Vec<Identifier>),
    Release,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(Number),
    Word(String),
}

pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    Some(Version::parse(left)?.cmp(&Version::parse(right)?))
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("go").or_else(|| text.strip_prefix('v')).unwrap_or(text);
        let text = text.split(['+', ' ']).next()?;
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (numbers, rest) = text.split_at(end);
        let numbers = numbers.trim_end_matches('.').split('.');
        let mut numbers = numbers.map(Number::parse).collect::<Option<Vec<_>>>()?;
        trim_end(&mut numbers, Number::is_zero);

        let identifier = |text: &str| {
            Number::parse(text).map_or_else(|| Identifier::Word(text.into()), Identifier::Number)
        };
        let stage = match rest.strip_prefix('-') {
            Some(preview) => Stage::Preview(preview.split('.').map(identifier).collect()),
            None if rest.is_empty() => Stage::Release,
            None => Stage::Preview(rest.split('.').flat_map(runs).map(identifier).collect()),
        };
        Some(Self { numbers, stage })
    }
}
