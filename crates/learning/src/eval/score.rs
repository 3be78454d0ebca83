//! Precision, recall and F1.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    pub precision: f64,
    pub recall: f64,
    /// This F1 is computed over all predictions together (the micro average).
    pub f1: f64,
    /// The mean of each label's F1, weighted by how often it is true, as the paper reports it.
    pub weighted_f1: f64,
    pub wrong: usize,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    right: usize,
    predicted: usize,
    actual: usize,
}

impl Counts {
    fn f1(self) -> f64 {
        ratio(2 * self.right, self.predicted + self.actual)
    }
}

impl Score {
    /// Takes each sample's true and predicted labels.
    pub(super) fn of(samples: impl IntoIterator<Item = (Vec<usize>, Vec<usize>)>) -> Self {
        let mut by_label = BTreeMap::<usize, Counts>::new();
        for (actual, mut predicted) in samples {
            predicted.sort_unstable();
            predicted.dedup();
            for label in predicted {
                let counts = by_label.entry(label).or_default();
                counts.predicted += 1;
                counts.right += usize::from(actual.contains(&label));
            }
            for label in actual {
                by_label.entry(label).or_default().actual += 1;
            }
        }
        let all = by_label.values().fold(Counts::default(), |sum, counts| Counts {
            right: sum.right + counts.right,
            predicted: sum.predicted + counts.predicted,
            actual: sum.actual + counts.actual,
        });
        Self {
            precision: ratio(all.right, all.predicted),
            recall: ratio(all.right, all.actual),
            f1: all.f1(),
            weighted_f1: by_label
                .values()
                .map(|counts| counts.f1() * ratio(counts.actual, all.actual))
                .sum(),
            wrong: all.predicted - all.right,
        }
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::Score;

    #[test]
    fn a_miss_costs_recall_and_a_wrong_label_costs_precision() {
        let score = Score::of([(vec![0, 1], vec![0]), (vec![0, 2], vec![0, 3, 2, 2])]);
        assert_eq!(
            score,
            Score { precision: 0.75, recall: 0.75, f1: 0.75, weighted_f1: 0.75, wrong: 1 }
        );
    }
}
