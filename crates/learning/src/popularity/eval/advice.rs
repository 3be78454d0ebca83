//! Compares the advice of DIM with the paper's null model, which changes each feature at random.
//!
//! As in the paper, gains are those that DARTER estimates. Nobody has measured real ones.

use fastrand::Rng;
use layerprint_popularity::darter::{Darter, Form};
use layerprint_popularity::dim::{self, Constraints};
use layerprint_popularity::sample::{Sample, Target};
use layerprint_popularity::stats::{Fold, SEED, Spread, mean};
use layerprint_popularity::{Features, software};
use rayon::prelude::*;
use serde::Serialize;

/// How many changes one way of advising makes, and what they gain.
#[derive(Debug, Serialize)]
pub struct AdviceScore {
    pub name: String,
    /// This and `gain` are taken over all held-out images, changed or not.
    pub changes: Spread,
    pub gain: Spread,
    /// This and `lowered` are the shares of images whose estimate rose and fell.
    pub raised: f64,
    pub lowered: f64,
}

/// One cross-validation fold, with DARTER fitted to its training images.
struct FittedFold<'a> {
    darter: Darter,
    train: Sample<'a>,
    test: Sample<'a>,
}

pub fn compare(sample: &Sample<'_>, target: Target, folds: &[Fold]) -> Vec<AdviceScore> {
    let trials = folds.par_iter().map(|fold| {
        let (train, test) = (sample.select(&fold.train), sample.select(&fold.test));
        FittedFold { darter: train.fit(Form::Regularized), train, test }
    });
    let trials: Vec<_> = trials.collect();
    let all = Vec::from(software::NAMES.map(str::to_owned));
    let free = Constraints { may_add: all.clone(), may_remove: all, ..Constraints::default() };

    let mut scores = Vec::new();
    for (name, constraints) in [("DIM", Constraints::default()), ("DIM, any software", free)] {
        scores.push(score(name.to_owned(), &trials, |trial, image| {
            let plan = dim::improve(&trial.darter, image, &constraints, target);
            plan.map_or_else(|| (image.clone(), 0), |plan| (plan.image, plan.changes.len()))
        }));
    }
    let mut random = Rng::with_seed(SEED);
    for tenths in 1..10 {
        scores.push(score(format!("Random, p = 0.{tenths}"), &trials, |trial, image| {
            scramble(image, &trial.train.images, tenths, &mut random)
        }));
    }
    scores
}

/// `edit` returns the new image and the number of changes.
fn score(
    name: String,
    trials: &[FittedFold<'_>],
    mut edit: impl FnMut(&FittedFold<'_>, &Features) -> (Features, usize),
) -> AdviceScore {
    let mut results = Vec::new();
    for trial in trials {
        for image in &trial.test.images {
            let (after, changes) = edit(trial, image);
            let gain = trial.darter.estimate(&after) - trial.darter.estimate(image);
            results.push((changes as f64, gain));
        }
    }
    let gains = results.iter().map(|&(_, gain)| gain);
    AdviceScore {
        name,
        changes: Spread::of(results.iter().map(|&(changes, _)| changes)),
        gain: Spread::of(gains.clone()),
        raised: mean(gains.clone().map(|gain| f64::from(gain > 0.0))),
        lowered: mean(gains.map(|gain| f64::from(gain < 0.0))),
    }
}

/// With a chance of `tenths` in ten, each feature takes the value of a random one of `donors`.
fn scramble(
    image: &Features,
    donors: &[&Features],
    tenths: u8,
    random: &mut Rng,
) -> (Features, usize) {
    let mut source =
        || if random.u8(..10) < tenths { donors[random.usize(..donors.len())] } else { image };
    let mut changed = Features {
        waste: None,
        os: source().os.clone(),
        layers: source().layers,
        download_bytes: source().download_bytes,
        actual_bytes: source().actual_bytes,
        software: image.software.clone(),
    };
    let mut differences = vec![
        changed.os != image.os,
        changed.layers != image.layers,
        changed.download_bytes != image.download_bytes,
        changed.actual_bytes != image.actual_bytes,
    ];
    for program in software::NAMES {
        let is_wanted = source().has(program);
        differences.push(is_wanted != image.has(program));
        changed.software.retain(|name| name != program);
        changed.software.extend(is_wanted.then(|| program.to_owned()));
    }
    (changed, differences.into_iter().filter(|&differs| differs).count())
}
