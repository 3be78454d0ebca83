//! The flags and helpers that the popularity commands share.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use layerprint_popularity::table::{Counts, Table};
use layerprint_popularity::{Estimators, Kind};

#[derive(clap::Args)]
pub struct EstimatorOptions {
    /// An estimator that `train` wrote, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    estimator: Option<PathBuf>,
    /// Which built-in estimator to use [default: by the image's name]
    #[arg(long, conflicts_with = "estimator", value_parser = one_of(&[
        ("official", Kind::Official, "Docker Official Images"),
        ("community", Kind::Community, "Any other image"),
    ]))]
    context: Option<Kind>,
}

impl EstimatorOptions {
    pub fn load(&self) -> anyhow::Result<Estimators> {
        let Some(path) = &self.estimator else { return Ok(Estimators::built_in()) };
        Estimators::open(path).with_context(|| could_not_read(path))
    }

    pub fn kind(&self, reference: &str) -> Kind {
        self.context.unwrap_or_else(|| Kind::of(reference))
    }
}

#[derive(clap::Args)]
pub struct TableOptions {
    /// Columns: name, os, layers, download_bytes, actual_bytes, software, pulls, stars
    #[arg(value_name = "CSV")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    pub path: PathBuf,
    /// How often to repeat the five-fold cross-validation
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=1000))]
    pub repeats: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Output {
    /// For people
    #[value(alias = "table")]
    Text,
    Json,
}

/// Parses a choice among values, each given with its name and its help.
pub fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&str, T, &str)],
) -> impl TypedValueParser<Value = T> {
    let names = choices.iter().map(|&(name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names).try_map(|given| {
        choices
            .iter()
            .find(|choice| choice.0 == given)
            .map(|choice| choice.1)
            .ok_or("unknown value")
    })
}

pub fn read_table(path: &Path, counts: Counts) -> anyhow::Result<Table> {
    Table::open(path, counts).with_context(|| could_not_read(path))
}

pub fn could_not_read(path: &Path) -> String {
    format!("could not read {}", path.display())
}
