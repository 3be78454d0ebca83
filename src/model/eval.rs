//! `layerprint model eval` and `layerprint model tune`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use layerprint_learning::eval::{
    self, Corpus, Evaluation, Method, Objectives, Protocol, Score, TIMED_IMAGES,
};
use layerprint_learning::learn::{Learner, listings};
use layerprint_scanner::ecosystem::rulebook;
use layerprint_scanner::export::write_json;
use layerprint_scanner::fingerprint::{ModelFile, Routing, Settings};

use crate::{Outcome, output};

#[derive(clap::Args)]
struct TestArgs {
    /// Listings files with the releases [default: what the model has learned]
    #[arg(value_name = "FILE")]
    listings: Vec<PathBuf>,
    /// A model's folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// How to recognise packages
    #[arg(long, default_value = "layerprint")]
    method: MethodName,
    /// Use a sample of about this many releases
    #[arg(long, value_name = "COUNT")]
    labels: Option<NonZeroUsize>,
    /// How many packages each test layer installs
    #[arg(long, value_name = "COUNT", default_value = "2")]
    packages_per_layer: NonZeroUsize,
    /// How many layers to test on
    #[arg(long, value_name = "COUNT", default_value = "47274")]
    layers: NonZeroUsize,
    /// How many of the four cross-validation folds the paper's method runs
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=4))]
    folds: u8,
    /// Remove package metadata from the test layers
    #[arg(long)]
    strip_metadata: bool,
    /// Learn without sizes and checksums
    #[arg(long)]
    paths_only: bool,
    /// Chooses the sample and the layers
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(clap::Args)]
pub struct EvalArgs {
    #[command(flatten)]
    test: TestArgs,
    /// Which packages are always in the same submodel
    #[arg(long, default_value = "package")]
    routing: RoutingKind,
    /// For cosine routing, the similarity from which packages belong together
    #[arg(long, value_name = "0..1", default_value_t = 0.8, value_parser = fraction)]
    tau: f64,
    /// Let clusters share a submodel up to this many releases
    #[arg(long, value_name = "COUNT", default_value_t = 0, hide_default_value = true)]
    labels_per_submodel: usize,
    /// Ignore tokens that more packages than this have
    #[arg(long, value_name = "COUNT")]
    lambda: Option<NonZeroUsize>,
    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodName {
    /// Submodels at each install root, then confirmation, as a scan does
    Layerprint,
    /// Confirmation of every package with one path present, without LightGBM
    Lookup,
    /// The paper read literally: tokens summed over the layer, a label for each release
    Paper,
}

#[derive(Clone, Copy, ValueEnum)]
enum RoutingKind {
    /// The releases of one package
    Package,
    /// Packages with similar tokens
    Cosine,
    /// All of them, as in DeltaSherlock
    Monolithic,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Output {
    /// The results, for people
    Table,
    /// The results, with times in seconds
    Json,
    /// The paper's training fingerprints and test layers as JSON Lines, for other classifiers
    Fingerprints,
}

#[derive(clap::Args)]
pub struct TuneArgs {
    #[command(flatten)]
    test: TestArgs,
    /// The longest that retraining one submodel may take
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    training_time: Duration,
    /// The precision to reach
    #[arg(long, value_name = "0..1", default_value_t = 0.99, value_parser = fraction)]
    precision: f64,
    /// Retrain the model with the settings found, which later learning then keeps
    #[arg(long, requires = "model")]
    apply: bool,
}

impl TestArgs {
    fn corpus(&self) -> anyhow::Result<Corpus> {
        let mut releases = Vec::new();
        for file in &self.listings {
            releases.extend(listings::read(rulebook(), file)?);
        }
        if self.listings.is_empty() {
            let model =
                self.model.as_deref().map_or_else(|| Ok(ModelFile::built_in()), ModelFile::read)?;
            releases.extend(model.listings());
        }
        ensure!(!releases.is_empty(), "the model has learned nothing");
        Ok(Corpus::new(rulebook(), releases, self.labels.map(NonZeroUsize::get), self.seed))
    }

    fn protocol(&self, settings: Settings) -> Protocol {
        Protocol {
            method: match self.method {
                MethodName::Layerprint => Method::Layerprint,
                MethodName::Lookup => Method::Lookup,
                MethodName::Paper => Method::Paper,
            },
            settings,
            packages_per_layer: self.packages_per_layer.get(),
            layers: self.layers.get(),
            folds: self.folds.into(),
            strip_metadata: self.strip_metadata,
            paths_only: self.paths_only,
            seed: self.seed,
        }
    }
}

impl EvalArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let routing = match self.routing {
            RoutingKind::Package => Routing::Package,
            RoutingKind::Cosine => Routing::Cosine(self.tau),
            RoutingKind::Monolithic => Routing::Monolithic,
        };
        let duplicate_limit = self.lambda.map(NonZeroUsize::get);
        let protocol = self.test.protocol(Settings {
            routing,
            labels_per_submodel: self.labels_per_submodel,
            duplicate_limit,
        });
        let corpus = self.test.corpus()?;
        if self.output == Output::Fingerprints {
            return output::print(|out| eval::write_fingerprints(&corpus, &protocol, out));
        }
        let evaluation = output::spin("Evaluating", || corpus.evaluate(&protocol))?;
        output::print(|out| match self.output {
            Output::Json => write_json(out, &evaluation),
            _ => write_evaluation(out, &evaluation),
        })
    }
}

impl TuneArgs {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let objectives =
            Objectives { training_time: self.training_time, precision: self.precision };
        let (corpus, protocol) = (self.test.corpus()?, self.test.protocol(Settings::default()));
        let mut rows = Vec::new();
        let record = |trial: &eval::Trial| {
            let Evaluation { submodels, slowest_training, releases, .. } = trial.evaluation;
            let [precision, recall] =
                [releases.precision, releases.recall].map(|share| format!("{share:.4}"));
            rows.push([
                trial.settings.to_string(),
                submodels.to_string(),
                format!("{slowest_training:.1?}"),
                precision,
                recall,
            ]);
        };
        let best = output::spin("Tuning", || eval::tune(&corpus, protocol, objectives, record))?;
        let is_met = best.meets(objectives);
        output::print(|out| {
            output::table(out, ["SETTINGS", "SUBMODELS", "SLOWEST", "PRECISION", "RECALL"], rows)?;
            writeln!(
                out,
                "\n{}: {}",
                if is_met { "Meets the objectives" } else { "Closest to the objectives" },
                best.settings
            )
        })?;
        if let Some(folder) = self.test.model.filter(|_| self.apply) {
            Learner::open(rulebook(), &folder)?
                .apply(best.settings)
                .context("could not apply the settings")?;
        }
        Ok(if is_met { Outcome::Success } else { Outcome::Flagged })
    }
}

fn write_evaluation(out: &mut output::Screen<'_>, evaluation: &Evaluation) -> io::Result<()> {
    let row = |(name, score): (&str, Score)| {
        let [precision, recall, f1, weighted] =
            [score.precision, score.recall, score.f1, score.weighted_f1]
                .map(|share| format!("{share:.4}"));
        [name.to_owned(), precision, recall, f1, weighted, score.wrong.to_string()]
    };
    let held_out = evaluation.single_releases.map(|score| ("held-out fingerprints", score));
    let scores = [("name and version", evaluation.releases), ("name", evaluation.names)]
        .into_iter()
        .chain(held_out);
    output::table(
        out,
        ["TASK", "PRECISION", "RECALL", "F1", "WEIGHTED F1", "WRONG"],
        scores.map(row),
    )?;
    writeln!(out)?;
    let Evaluation {
        labels, submodels, training, slowest_training, inference, recognition, ..
    } = evaluation;
    let facts = [
        ("Labels", format!("{labels} in {}", output::count(*submodels, "submodel"))),
        (
            "Training",
            format!("{training:.1?}, and {slowest_training:.1?} for the slowest submodel"),
        ),
        (
            "Inference",
            format!(
                "{inference:.1?} for {TIMED_IMAGES} images, {recognition:.1?} from paths to result"
            ),
        ),
    ];
    output::facts(out, &facts)
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected seconds, such as 0.5")
}
