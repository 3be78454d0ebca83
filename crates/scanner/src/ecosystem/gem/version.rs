//! RubyGems' version order, in which any letter marks a pre-release.

use std::cmp::Ordering;

use crate::ecosystem::version::pieces::{Number, compare_padded, runs, trim_end};

#[derive(Debug, Clone)]
pub struct Version(Vec<Segment>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    Word(String),
    Number(Number),
}

impl Version {
    pub fn parse(text: &str) -> Self {
        let mut segments = Vec::new();
        let mut in_release = true;
        for run in text.replace('-', ".pre.").split('.').flat_map(runs) {
            let number = Number::parse(run);
            if number.is_none() && std::mem::take(&mut in_release) {
                trim_end(&mut segments, |segment| compare_with_zero(segment).is_eq());
            }
            segments.push(number.map_or_else(|| Segment::Word(run.into()), Segment::Number));
        }
        Self(segments)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        compare_padded(&self.0, &other.0, Segment::cmp, compare_with_zero)
    }
}

fn compare_with_zero(segment: &Segment) -> Ordering {
    segment.cmp(&Segment::Number(Number::default()))
}
