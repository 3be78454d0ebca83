//! The experiments of Guidotti et al. (2018): the errors of Table 1, the cold start of Figure 7,
//! and the advice (DIM) of Figure 8.

mod advice;
mod baselines;

use rayon::prelude::*;
use serde::Serialize;

pub use self::advice::AdviceScore;
use layerprint_popularity::darter::Form;
use layerprint_popularity::sample::{Sample, Target};
use layerprint_popularity::stats::{FOLDS, Fold, SEED, Spread, folds, mean, msle, percentile};

use self::baselines::Baseline;

/// The shares of the training rows on the cold-start curve, in percent.
pub const SHARES: [usize; 5] = [10, 25, 50, 75, 100];
/// Fitting cross-validates its own settings, which fewer rows do not allow.
const MIN_TRAINING_ROWS: usize = 2 * FOLDS;
/// The curve costs several fits a fold, so it takes only the first folds.
const COLD_START_FOLDS: usize = 2 * FOLDS;

const METHODS: [(&str, Method); 9] = [
    ("DARTER", Method::Darter(Form::Regularized)),
    ("DARTER as published", Method::Darter(Form::Published)),
    ("Regression tree", Method::Baseline(Baseline::Tree)),
    ("kNN", Method::Baseline(Baseline::Neighbors)),
    ("Linear", Method::Baseline(Baseline::Linear)),
    ("Lasso", Method::Baseline(Baseline::Lasso)),
    ("Ridge", Method::Baseline(Baseline::Ridge)),
    ("Mean", Method::Mean),
    ("Best constant", Method::BestConstant),
];

#[derive(Debug, Clone, Copy)]
enum Method {
    Darter(Form),
    Baseline(Baseline),
    Mean,
    BestConstant,
}

#[derive(Debug, Serialize)]
pub struct Evaluation {
    pub target: Target,
    pub images: usize,
    pub methods: Vec<MethodScore>,
    pub advice: Vec<AdviceScore>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MethodScore {
    pub name: &'static str,
    /// This is `None` if the method could not be fitted to every fold.
    pub errors: Option<Errors>,
    /// There is one entry for each of [`SHARES`].
    pub cold_start: Vec<ColdStart>,
}

/// A method's errors when it is trained on only `percent` of the training rows.
#[derive(Debug, Serialize)]
pub struct ColdStart {
    pub percent: usize,
    pub errors: Option<Errors>,
}

/// The mean and standard deviation of each error measure over the folds.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Errors {
    pub median_absolute: Spread,
    pub msle: Spread,
}

/// How often [`evaluate`] calls `step_done`.
pub const STEPS: usize = METHODS.len() + 1;

/// Runs five-fold cross-validation `repeats` times. Every method gets the same folds.
pub fn evaluate(
    sample: &Sample<'_>,
    target: Target,
    repeats: usize,
    step_done: &dyn Fn(),
) -> Evaluation {
    let folds = folds(sample.counts.len(), repeats, SEED);
    let first_folds = &folds[..folds.len().min(COLD_START_FOLDS)];
    let methods = METHODS.map(|(name, method)| {
        let point =
            |percent| ColdStart { percent, errors: method.errors(sample, first_folds, percent) };
        let cold_start = SHARES.map(point).into();
        let errors = method.errors(sample, &folds, 100);
        step_done();
        MethodScore { name, errors, cold_start }
    });
    let advice = advice::compare(sample, target, first_folds);
    step_done();
    Evaluation { target, images: sample.counts.len(), methods: methods.into(), advice }
}

impl Method {
    fn errors(self, sample: &Sample<'_>, folds: &[Fold], percent: usize) -> Option<Errors> {
        let held_out = folds.par_iter().map(|Fold { train, test }| {
            let train = &train[..train.len() * percent / 100];
            (train.len() >= MIN_TRAINING_ROWS).then_some(())?;
            let pairs = self.pairs(&sample.select(train), &sample.select(test))?;
            let distances = pairs.iter().map(|(estimate, count)| (estimate - count).abs());
            Some((percentile(distances, 50), msle(&pairs)))
        });
        let errors: Vec<_> = held_out.collect::<Option<_>>()?;
        Some(Errors {
            median_absolute: Spread::of(errors.iter().map(|it| it.0)),
            msle: Spread::of(errors.iter().map(|it| it.1)),
        })
    }

    fn pairs(self, train: &Sample<'_>, test: &Sample<'_>) -> Option<Vec<(f64, f64)>> {
        let constant = |count: f64| test.pairs(|_| count);
        Some(match self {
            Self::Darter(form) => {
                let darter = train.fit(form);
                test.pairs(|image| darter.estimate(image))
            }
            Self::Baseline(baseline) => {
                let estimates = baseline.estimate(train, &test.images).ok()?;
                estimates.into_iter().zip(test.counts.iter().copied()).collect()
            }
            Self::Mean => constant(mean(train.counts.iter().copied())),
            Self::BestConstant => constant(train.best_constant()),
        })
    }
}
