//! The PraxiPaaS paper's Algorithm 1. It tunes the size of submodels, then the similarity threshold
//! τ, then the limit λ on how many packages may share a token.

use std::time::Duration;

use layerprint_scanner::fingerprint::{Routing, Settings};

use super::paper::FINGERPRINTS_PER_LABEL;
use super::{Corpus, Evaluation, Protocol};
use crate::{columbus, learn};

/// Training is timed on submodels of this size, so no larger size is chosen.
const PROFILED_LABELS: usize = 60;

/// The training time and the precision that tuning tries to meet.
#[derive(Debug, Clone, Copy)]
pub struct Objectives {
    /// The longest that retraining one submodel may take.
    pub training_time: Duration,
    pub precision: f64,
}

/// Settings that tuning tried, and their results.
#[derive(Debug, Clone)]
pub struct Trial {
    pub settings: Settings,
    pub evaluation: Evaluation,
}

impl Trial {
    pub fn meets(&self, objectives: Objectives) -> bool {
        self.meets_training_time(objectives) && self.precision() >= objectives.precision
    }

    fn meets_training_time(&self, objectives: Objectives) -> bool {
        self.evaluation.slowest_training <= objectives.training_time
    }

    fn precision(&self) -> f64 {
        self.evaluation.releases.precision
    }
}

/// Returns the best trial, which may fall short of the objectives. Calls `report` with each trial.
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
        if trial.precision() <= best.precision() || !trial.meets_training_time(objectives) {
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

/// A smaller drop in recall is noise from the choice of features.
const RECALL_NOISE: f64 = 0.01;

/// Returns the most labels whose training fits the objective, by the paper's count of split
/// operations for the largest samples: (n log n + n) d t.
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
