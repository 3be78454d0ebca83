//! Images as columns of numbers: the measures, then a flag for each system and each program.

use std::collections::BTreeSet;

use super::Features;
use super::tree::{Measure, Question};

/// How finely operating systems are told apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OsDetail {
    /// Only the distribution counts, such as `debian`. It outlasts the releases in the table.
    Family,
    /// The release counts too, such as `debian:10`, as in the paper.
    Release,
}

pub struct Matrix<'a> {
    pub images: Vec<&'a Features>,
    pub columns: Vec<Column>,
}

pub struct Column {
    attribute: Attribute,
    /// There is one value for each image.
    pub values: Vec<u64>,
    /// The images' positions are sorted by rising value.
    pub order: Vec<usize>,
}

enum Attribute {
    /// The median stands in for an unknown value.
    Measure { measure: Measure, median: u64 },
    /// The value is 0 for yes, so that yes is the lower side of every split.
    Flag(Question),
}

impl<'a> Matrix<'a> {
    /// Columns that are the same for every image are left out.
    pub fn new(images: Vec<&'a Features>, detail: OsDetail) -> Self {
        let measures = Measure::ALL.into_iter().filter_map(|measure| {
            let mut known: Vec<_> = images.iter().filter_map(|image| measure.of(image)).collect();
            known.sort_unstable();
            Some(Attribute::Measure { measure, median: *known.get(known.len() / 2)? })
        });
        let system = |image: &&'a Features| match detail {
            OsDetail::Family => image.family(),
            OsDetail::Release => image.os.as_deref(),
        };
        let systems: BTreeSet<_> = images.iter().filter_map(system).collect();
        let systems = systems.into_iter().map(|os| match detail {
            OsDetail::Family => Question::Family(os.to_owned()),
            OsDetail::Release => Question::Release(os.to_owned()),
        });
        let programs: BTreeSet<_> = images.iter().flat_map(|image| &image.software).collect();
        let flags = systems.chain(programs.into_iter().cloned().map(Question::Has));

        let columns = measures.chain(flags.map(Attribute::Flag)).filter_map(|attribute| {
            let values: Vec<_> = images.iter().map(|image| attribute.value(image)).collect();
            let mut order: Vec<_> = (0..values.len()).collect();
            order.sort_by_key(|&row| values[row]);
            let varies = values.iter().any(|&value| value != values[0]);
            varies.then_some(Column { attribute, values, order })
        });
        Self { columns: columns.collect(), images }
    }
}

impl Column {
    /// Returns the column's value for any image, in the matrix or not.
    pub fn value(&self, image: &Features) -> u64 {
        self.attribute.value(image)
    }

    /// Returns the question to which the values up to `limit` answer yes.
    pub fn question(&self, limit: u64) -> Question {
        match self.attribute {
            Attribute::Measure { measure, median } => {
                Question::AtMost { measure, limit, if_unknown: median <= limit }
            }
            Attribute::Flag(ref question) => question.clone(),
        }
    }
}

impl Attribute {
    fn value(&self, image: &Features) -> u64 {
        match self {
            Self::Measure { measure, median } => measure.of(image).unwrap_or(*median),
            Self::Flag(question) => u64::from(!question.answer(image)),
        }
    }
}
