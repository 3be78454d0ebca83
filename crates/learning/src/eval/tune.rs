//! The paper's Algorithm 1: the size of submodels, then τ, then λ.

use std::time::Duration;

use layerprint_scanner::fingerprint::{Routing, Settings};

use super::paper::FINGERPRINTS_PER_LABEL;
use super::{Corpus, Evaluation, Protocol};
use crate::{columbus, learn};

/// The size of the submodels whose training is timed, and so the largest that is chosen.
const PROFILED_LABELS: usize = 60;

#[derive(Debug, Clone, Copy)]
pub struct Objectives {
    /// The longest that retraining one submodel may take.
    pub training_time: Duration,
    pub precision: f64,
}

#[derive(Debug, Clone)]
pub struct Trial {
    pub settings: Settings,
    pub evaluation: Evaluation,
}

impl Trial {
    pub fn meets(&self, objectives: Objectives) -> bool {
        self.is_quick(objectives) && self.precision() >= objectives.precision
    }

    fn is_quick(&self, objectives: Objectives) -> bool {
        self.evaluation.slowest_training <= objectives.training_time
    }

    fn precision(&self) -> f64 {
        self.evaluation.releases.precision
    }
}

/// Returns the best trial, which may fall short of the objectives, and tells `report` of each.
pub fn tune(
    corpus: &Corpus,
    protocol: Protocol,
    objectives: Objectives,
    mut report: impl FnMut(&Trial),
) -> Result<Trial, learn::Error> {
    let mut try_out = |settings| {
        let trial =
            Trial { settings, evaluation: corpus.evaluate(&Protocol { settings, ..protocol })? };
        report(&trial);
        Ok::<_, learn::Error>(trial)
    };

    let profiled_labels = PROFILED_LABELS.min(corpus.label_count());
    let mut best =
        try_out(Settings { labels_per_submodel: profiled_labels, ..Settings::default() })?;
    let labels_per_submodel =
        affordable_labels(corpus, profiled_labels, best.evaluation.slowest_training, objectives);
    if labels_per_submodel < profiled_labels {
        best = try_out(Settings { labels_per_submodel, ..best.settings })?;
    }

    // Routing by package stands for τ = 1. A lower τ merges more, and trains for longer.
    for tau in (1..10).rev().map(|tenths| f64::from(tenths) / 10.0) {
        if best.precision() >= objectives.precision {
            break;
        }
        let trial = try_out(Settings { routing: Routing::Cosine(tau), ..best.settings })?;
        if trial.precision() <= best.precision() || !trial.is_quick(objectives) {
            break;
        }
        best = trial;
    }

    // The paper lowers λ by one, which would take an evaluation for every package. This halves it.
    let mut lambda = corpus.package_count() / 2;
    while lambda > 0 && best.precision() < objectives.precision {
        let trial = try_out(Settings { duplicate_limit: Some(lambda), ..best.settings })?;
        if trial.evaluation.releases.recall < best.evaluation.releases.recall - RECALL_NOISE {
            break;
        }
        if trial.precision() > best.precision() {
            best = trial;
        }
        lambda /= 2;
    }
    Ok(best)
}

/// A smaller drop in recall comes and goes with the choice of features.
const RECALL_NOISE: f64 = 0.01;

/// The most labels whose training fits the objective, by the paper's count of split operations
/// for the largest samples: (n log n + n) d t.
fn affordable_labels(
    corpus: &Corpus,
    profiled: usize,
    time: Duration,
    objectives: Objectives,
) -> usize {
    let tags = |(_, listing): &(_, layerprint_scanner::fingerprint::Listing)| {
        columbus::tags(listing.files.iter().map(|file| &*file.path)).len()
    };
    let mut dimensions: Vec<_> = corpus.releases.iter().map(tags).collect();
    dimensions.sort_unstable_by(|a, b| b.cmp(a));
    let operations = |labels: usize| {
        let samples = (labels * FINGERPRINTS_PER_LABEL) as f64;
        (samples * samples.ln() + samples)
            * dimensions[..labels].iter().sum::<usize>() as f64
            * labels as f64
    };
    let fits = |&labels: &usize| {
        time.mul_f64(operations(labels) / operations(profiled)) < objectives.training_time
    };
    (1..=profiled).rev().find(fits).unwrap_or(1)
}
