//! The order of PHP's `version_compare`, which Composer uses.

use std::cmp::Ordering;

use crate::ecosystem::version::pieces::{Number, compare_padded, runs};

#[derive(Debug, Clone)]
pub struct Version(Vec<Part>);

#[derive(Debug, Clone)]
struct Part {
    stage: Stage,
    number: Option<Number>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Development,
    Alpha,
    Beta,
    Candidate,
    Release,
    Patch,
}

impl Version {
    pub fn parse(text: &str) -> Self {
        let pieces = text.trim_start_matches(['v', 'V']).split(['.', '-', '_', '+']).flat_map(runs);
        Self(pieces.map(|run| Part { stage: stage(run), number: Number::parse(run) }).collect())
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        compare_padded(
            &self.0,
            &other.0,
            |left, right| match (&left.number, &right.number) {
                (Some(left), Some(right)) => left.cmp(right),
                _ => left.stage.cmp(&right.stage),
            },
            |part| match part.number {
                Some(_) => Ordering::Greater,
                None => part.stage.cmp(&Stage::Release),
            },
        )
    }
}

/// PHP looks only at how a word begins, and writes "any number" as `#`.
fn stage(run: &str) -> Stage {
    match run.as_bytes() {
        [b'a', ..] => Stage::Alpha,
        [b'b', ..] => Stage::Beta,
        [b'r', b'c', ..] | [b'R', b'C', ..] => Stage::Candidate,
        [b'#' | b'0'..=b'9', ..] => Stage::Release,
        [b'p', ..] => Stage::Patch,
        _ => Stage::Development,
    }
}
