//! Python's version order: PEP 440, with the older free-form versions sorted below all others.

use crate::ecosystem::version::pieces::{Number, runs, trim_end};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Legacy(Vec<Part>),
    Standard(pep440_rs::Version),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Word(String),
    Number(Number),
}

impl Version {
    pub fn parse(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Legacy(legacy_parts(text)), Self::Standard)
    }
}

/// Splits a version as setuptools did: words that sort before `final` mark pre-releases, and later
/// ones mark patches.
fn legacy_parts(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    for run in text.to_lowercase().split(['.', '-']).flat_map(runs).chain(["final"]) {
        if let Some(number) = Number::parse(run) {
            parts.push(Part::Number(number));
            continue;
        }
        trim_end(&mut parts, |part| matches!(part, Part::Number(number) if number.is_zero()));
        let word = match run {
            "dev" => "",
            "pre" | "preview" | "rc" => "c",
            other => other,
        };
        parts.push(Part::Word(word.into()));
    }
    parts
}
