//! Images with known counts, and DARTER fitted to them with settings that cross-validation chose.

use super::Features;
use super::darter::{Darter, Form, Settings};
use super::matrix::Matrix;
use super::stats::{Fold, folds, mean};

/// The count that is estimated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    Pulls,
    Stars,
}

impl Target {
    pub const ALL: [Self; 2] = [Self::Pulls, Self::Stars];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pulls => "pulls",
            Self::Stars => "stars",
        }
    }
}

/// Images and their real counts. Cross-validation needs at least one image for each fold.
#[derive(Debug, Clone)]
pub struct Sample<'a> {
    pub images: Vec<&'a Features>,
    pub counts: Vec<f64>,
}

impl Sample<'_> {
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            images: rows.iter().map(|&row| self.images[row]).collect(),
            counts: rows.iter().map(|&row| self.counts[row]).collect(),
        }
    }

    /// Returns the single count that gives the least logarithmic error over all images.
    pub fn best_constant(&self) -> f64 {
        mean(self.counts.iter().map(|count| count.ln_1p())).exp_m1()
    }

    /// Pairs each image's estimate with its real count.
    pub fn pairs(&self, estimate: impl Fn(&Features) -> f64) -> Vec<(f64, f64)> {
        self.images.iter().map(|image| estimate(image)).zip(self.counts.iter().copied()).collect()
    }

    /// Chooses settings and fits on this sample alone, so an error measured on other images is
    /// fair.
    pub fn fit(&self, form: Form) -> Darter {
        let matrix = Matrix::new(self.images.clone(), form.os_detail());
        let repeats = if form == Form::Regularized { 2 } else { 1 };
        let folds = folds(self.counts.len(), repeats, 0);
        let scored =
            candidates(form).into_iter().map(|settings| self.score(&matrix, &folds, settings));
        let (_, settings) =
            scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are candidates");
        let rows: Vec<_> = (0..self.counts.len()).collect();
        Darter::fit(&matrix, &self.counts, &rows, settings)
    }

    /// Returns the cross-validated error of `settings` at their best `trust`, which is found
    /// without refitting.
    fn score(&self, matrix: &Matrix<'_>, folds: &[Fold], settings: Settings) -> (f64, Settings) {
        let mut deviations = Vec::new();
        for Fold { train, test } in folds {
            let darter = Darter::fit(matrix, &self.counts, train, settings);
            let center = mean(train.iter().map(|&row| self.counts[row].ln_1p()));
            deviations.extend(test.iter().map(|&row| {
                (
                    darter.estimate(self.images[row]).ln_1p() - center,
                    self.counts[row].ln_1p() - center,
                )
            }));
        }
        let trust = match settings.form {
            Form::Published => 1.0,
            Form::Regularized => trust(&deviations, self.counts.len()),
        };
        (error(&deviations, trust), Settings { trust, ..settings })
    }
}

/// Returns the slope of real deviations from the mean on estimated ones. The best of several
/// candidates looks better than it is, so half a standard error is taken off.
fn trust(deviations: &[(f64, f64)], images: usize) -> f64 {
    let variance = mean(deviations.iter().map(|(estimated, _)| estimated * estimated));
    let slope = mean(deviations.iter().map(|(estimated, real)| estimated * real)) / variance;
    let trust = slope - 0.5 * (error(deviations, slope) / variance / images as f64).sqrt();
    if trust > 0.0 { trust.min(1.0) } else { 0.0 }
}

fn error(deviations: &[(f64, f64)], trust: f64) -> f64 {
    mean(deviations.iter().map(|(estimated, real)| (trust * estimated - real).powi(2)))
}

fn candidates(form: Form) -> Vec<Settings> {
    let (depths, leaves, weights): (&[_], &[_], &[_]) = match form {
        Form::Regularized => (&[2, 3], &[20, 10], &[0.6, 0.9]),
        Form::Published => (&[3, 6], &[5], &[0.6, 0.8, 0.99]),
    };
    let mut all = Vec::new();
    for &depth in depths {
        for &min_leaf in leaves {
            for &popular_weight in weights {
                all.push(Settings { form, depth, min_leaf, popular_weight, trust: 1.0 });
            }
        }
    }
    all
}
