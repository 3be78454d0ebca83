//! A fitted tree: yes-or-no questions about an image, with numbers at the leaves.

use serde::{Deserialize, Serialize};

use super::{Features, words};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tree {
    Leaf(Leaf),
    Split { question: Question, yes: Box<Tree>, no: Box<Tree> },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Leaf {
    pub value: f64,
    /// How many training images ended here.
    pub images: u32,
}

/// The yes-or-no test of an image at a split.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Question {
    /// `if_unknown` is the answer for the median training image.
    AtMost {
        measure: Measure,
        limit: u64,
        if_unknown: bool,
    },
    Family(String),
    Release(String),
    Has(String),
}

/// A numeric feature of an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    Layers,
    DownloadBytes,
    ActualBytes,
    Programs,
}

/// A question, and the branch taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step<'a> {
    pub question: &'a Question,
    pub answer: bool,
}

impl Tree {
    pub fn leaf(&self, image: &Features) -> Leaf {
        self.descend(image, |_| ())
    }

    /// Calls `visit` with each step on the way to the image's leaf.
    pub fn descend<'a>(&'a self, image: &Features, mut visit: impl FnMut(Step<'a>)) -> Leaf {
        let mut node = self;
        loop {
            match node {
                Self::Leaf(leaf) => return *leaf,
                Self::Split { question, yes, no } => {
                    let answer = question.answer(image);
                    visit(Step { question, answer });
                    node = if answer { yes } else { no };
                }
            }
        }
    }

    /// Returns every leaf, with the steps that lead to it.
    pub fn paths(&self) -> Vec<(Vec<Step<'_>>, Leaf)> {
        match self {
            Self::Leaf(leaf) => vec![(Vec::new(), *leaf)],
            Self::Split { question, yes, no } => {
                let mut all = Vec::new();
                for (answer, branch) in [(true, yes), (false, no)] {
                    for (mut steps, leaf) in branch.paths() {
                        steps.insert(0, Step { question, answer });
                        all.push((steps, leaf));
                    }
                }
                all
            }
        }
    }

    /// Replaces each leaf's value, and drops the questions that then make no difference.
    #[must_use]
    pub fn map(self, change: &impl Fn(f64) -> f64) -> Self {
        match self {
            Self::Leaf(leaf) => Self::Leaf(Leaf { value: change(leaf.value), ..leaf }),
            Self::Split { question, yes, no } => match (yes.map(change), no.map(change)) {
                (Self::Leaf(yes), Self::Leaf(no)) if yes.value.total_cmp(&no.value).is_eq() => {
                    Self::Leaf(Leaf { images: yes.images + no.images, ..yes })
                }
                (yes, no) => Self::Split { question, yes: Box::new(yes), no: Box::new(no) },
            },
        }
    }
}

impl Question {
    pub fn answer(&self, image: &Features) -> bool {
        match self {
            Self::AtMost { measure, limit, if_unknown } => {
                measure.of(image).map_or(*if_unknown, |value| value <= *limit)
            }
            Self::Family(family) => image.family() == Some(family),
            Self::Release(release) => image.os.as_ref() == Some(release),
            Self::Has(program) => image.has(program),
        }
    }
}

impl Measure {
    pub const ALL: [Self; 4] =
        [Self::Layers, Self::DownloadBytes, Self::ActualBytes, Self::Programs];

    pub fn of(self, image: &Features) -> Option<u64> {
        match self {
            Self::Layers => image.layers,
            Self::DownloadBytes => image.download_bytes,
            Self::ActualBytes => image.actual_bytes,
            Self::Programs => Some(image.software.len() as u64),
        }
    }
}

impl Step<'_> {
    pub fn fits(self, image: &Features) -> bool {
        self.question.answer(image) == self.answer
    }

    /// Returns text such as "download size at most 60 MB", marked as assumed if `image` lacks the
    /// value.
    pub fn describe(self, image: &Features) -> String {
        match (self.question, self.answer) {
            (Question::AtMost { measure, limit, .. }, answer) => {
                let (subject, limit) = match measure {
                    Measure::Layers => ("layers", limit.to_string()),
                    Measure::DownloadBytes => ("download size", words::size(*limit)),
                    Measure::ActualBytes => ("unpacked size", words::size(*limit)),
                    Measure::Programs => ("common programs", limit.to_string()),
                };
                let side = if answer { "at most" } else { "over" };
                let assumed = measure.of(image).is_none() && self.fits(image);
                format!("{subject} {side} {limit}{}", if assumed { " (assumed)" } else { "" })
            }
            (Question::Family(os) | Question::Release(os), true) => format!("built on {os}"),
            (Question::Family(os) | Question::Release(os), false) => format!("not built on {os}"),
            (Question::Has(program), true) => format!("has {program}"),
            (Question::Has(program), false) => format!("has no {program}"),
        }
    }
}
