//! The statistics that fitting and evaluation share.

pub const FOLDS: usize = 5;
/// Training and evaluation share this seed, so that both report the same error.
pub const SEED: u64 = 1;

/// Returns NaN if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    sum / count
}

/// Interpolates between neighbours, so that 50 gives the usual median. Needs at least one value.
pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut sorted: Vec<_> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let position = (sorted.len() - 1) * percent;
    let (below, above) = (sorted[position / 100], sorted[position.div_ceil(100)]);
    below + (above - below) * (position % 100) as f64 / 100.0
}

/// A mean and a standard deviation.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Spread {
    pub mean: f64,
    pub deviation: f64,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let center = mean(values.clone());
        Self { mean: center, deviation: mean(values.map(|it| (it - center).powi(2))).sqrt() }
    }
}

/// Returns the mean squared logarithmic error of pairs of an estimate and the real count.
pub fn msle(pairs: &[(f64, f64)]) -> f64 {
    mean(pairs.iter().map(|(estimate, count)| (estimate.ln_1p() - count.ln_1p()).powi(2)))
}

/// One round of cross-validation, as positions of rows. `train` is in random order.
pub struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

/// Splits the rows into five folds, `repeats` times. The same arguments give the same folds.
pub fn folds(rows: usize, repeats: usize, seed: u64) -> Vec<Fold> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut order: Vec<_> = (0..rows).collect();
    let mut folds = Vec::new();
    for _ in 0..repeats {
        random.shuffle(&mut order);
        for fold in 0..FOLDS {
            let mut train = order.clone();
            let test = train.drain(rows * fold / FOLDS..rows * (fold + 1) / FOLDS).collect();
            folds.push(Fold { train, test });
        }
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_tested_once_a_repeat_and_never_trained_on_then() {
        let folds = folds(23, 1, 7);
        let mut tested: Vec<_> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        tested.sort_unstable();
        assert_eq!(tested, (0..23).collect::<Vec<_>>());
        assert!(folds.iter().all(|fold| fold.test.iter().all(|row| !fold.train.contains(row))));
    }
}
