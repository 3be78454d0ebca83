//! An estimator and its file format: one DARTER model for pulls and one for stars, each with its
//! measured error.

use std::io::{self, Read};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::darter::{Darter, Form};
use super::dim::{self, Constraints};
use super::sample::{Sample, Target};
use super::stats::{SEED, folds, mean, msle, percentile};
use super::table::{self, Table};
use super::words::{self, whole};
use super::{Accuracy, Context, Estimate, Features, Recommendation, Report, Saving};

/// The format is raised only when an older reader would misread a file. Older formats stay
/// readable.
const FORMAT: u32 = 1;
/// A `ConfigMap` holds this much, which is twenty times the largest file that training writes.
const MAX_BYTES: u64 = 1 << 20;
/// Leaves are limited because advice (DIM) pairs those of two trees. Training makes 64 at most.
const MAX_LEAVES: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Estimator {
    format: u32,
    pub context: Context,
    pulls: Fitted,
    stars: Fitted,
}

/// The model for either pulls or stars, with its cross-validated error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub error: Accuracy,
    /// The 10th and 90th percentiles of how far real counts lay from estimates, on the log scale.
    residuals: [f64; 2],
    pub darter: Darter,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not an estimator that `layerprint popularity train` wrote: {0}")]
    Malformed(String),
    #[error("it has format {0}, and this layerprint reads format {FORMAT}")]
    UnknownFormat(u32),
}

impl Estimator {
    /// Measures the error by five-fold cross-validation, repeated `repeats` times. Calls
    /// `fold_done` after each fold of each target.
    pub fn train(
        table: &Table,
        mut context: Context,
        form: Form,
        repeats: usize,
        fold_done: &(dyn Fn() + Sync),
    ) -> Result<Self, table::Error> {
        let (pulls, stars) = (table.sample(Target::Pulls)?, table.sample(Target::Stars)?);
        context.images = pulls.counts.len().max(stars.counts.len()).try_into().unwrap_or(u32::MAX);
        let [pulls, stars] = [pulls, stars].map(|it| Fitted::train(&it, form, repeats, fold_done));
        Ok(Self { format: FORMAT, context, pulls, stars })
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut json = Vec::new();
        std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut json)?;
        if json.len() as u64 > MAX_BYTES {
            return Err(Error::Malformed("it is larger than 1 MiB".to_owned()));
        }
        Self::from_json(&json)
    }

    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let malformed = |error: serde_json::Error| Error::Malformed(error.to_string());
        let Versioned { format } = serde_json::from_slice(json).map_err(malformed)?;
        if format != FORMAT {
            return Err(Error::UnknownFormat(format));
        }
        let estimator: Self = serde_json::from_slice(json).map_err(malformed)?;
        for Fitted { darter, .. } in [&estimator.pulls, &estimator.stars] {
            for paths in
                [&darter.classifier, &darter.popular, &darter.uncommon].map(|it| it.paths())
            {
                if paths.len() > MAX_LEAVES {
                    return Err(Error::Malformed(format!("a tree has over {MAX_LEAVES} leaves")));
                }
                if paths.iter().any(|(_, leaf)| leaf.value < 0.0) {
                    return Err(Error::Malformed("a leaf is negative".to_owned()));
                }
            }
        }
        Ok(estimator)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("an estimator has only string keys") + "\n"
    }

    pub fn fitted(&self, target: Target) -> &Fitted {
        match target {
            Target::Pulls => &self.pulls,
            Target::Stars => &self.stars,
        }
    }

    pub fn report(&self, image: &Features, constraints: &Constraints) -> Report {
        Report {
            features: image.clone(),
            context: self.context.clone(),
            pulls: self.pulls.estimate(image, constraints, Target::Pulls),
            stars: self.stars.estimate(image, constraints, Target::Stars),
            saving: self.saving(image),
        }
    }

    fn saving(&self, image: &Features) -> Option<Saving> {
        let (bytes, percent) = (image.waste.as_ref()?.bytes, 100.0 * image.wasted_share());
        let trimmed = image.clone().without_waste();
        let [pulls, stars] = Target::ALL.map(|it| whole(self.fitted(it).darter.estimate(&trimmed)));
        Some(Saving { size: format!("{} ({percent:.0}%)", words::size(bytes)), pulls, stars })
    }
}

impl Fitted {
    fn train(
        sample: &Sample<'_>,
        form: Form,
        repeats: usize,
        fold_done: &(dyn Fn() + Sync),
    ) -> Self {
        let folds = folds(sample.counts.len(), repeats, SEED);
        let held_out = folds.par_iter().map(|fold| {
            let (train, test) = (sample.select(&fold.train), sample.select(&fold.test));
            let (darter, constant) = (train.fit(form), train.best_constant());
            fold_done();
            (test.pairs(|image| darter.estimate(image)), msle(&test.pairs(|_| constant)))
        });
        let (pairs, constant_errors): (Vec<_>, Vec<_>) = held_out.unzip();
        let error = Accuracy {
            estimator: mean(pairs.iter().map(|pairs| msle(pairs))),
            constant: mean(constant_errors),
        };
        let residual = |(estimate, count): &(f64, f64)| count.ln_1p() - estimate.ln_1p();
        let residuals = [10, 90].map(|it| percentile(pairs.iter().flatten().map(residual), it));
        Self { error, residuals, darter: sample.fit(form) }
    }

    fn estimate(&self, image: &Features, constraints: &Constraints, target: Target) -> Estimate {
        let path = self.darter.path(image);
        let estimate = whole(path.leaf.value);
        let [low, high] = self.residuals.map(|it| whole((path.leaf.value.ln_1p() + it).exp_m1()));
        let recommendation = dim::improve(&self.darter, image, constraints, target).map(|plan| {
            let improved = whole(plan.path.leaf.value);
            Recommendation {
                changes: plan.changes.iter().map(ToString::to_string).collect(),
                estimate: improved,
                gain: improved - estimate,
                images: plan.path.leaf.images,
            }
        });
        let advice = match (&recommendation, constraints.goal(target)) {
            (Some(it), _) if self.error.beats_constant() => it.changes.join("; "),
            (Some(it), _) => format!("{} (unproven)", it.changes.join("; ")),
            (None, Some(goal)) if estimate < goal => {
                format!("no allowed changes reach {}", words::count(goal as f64))
            }
            (None, _) => "nothing worth changing".to_owned(),
        };
        let mut facts: Vec<String> = Vec::new();
        for fact in path.steps.iter().map(|step| step.describe(image)) {
            if !facts.contains(&fact) {
                facts.push(fact);
            }
        }
        let rounded = |error: f64| (error * 1e4).round() / 1e4;
        Estimate {
            estimate,
            low: low.min(estimate),
            high: high.max(estimate),
            popular: path.popular,
            path: facts,
            images: path.leaf.images,
            error: Accuracy {
                estimator: rounded(self.error.estimator),
                constant: rounded(self.error.constant),
            },
            reliability: self.error.verdict(),
            recommendation,
            advice,
        }
    }
}
