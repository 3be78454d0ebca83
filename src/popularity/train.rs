//! `layerprint popularity train`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use layerprint_popularity::darter::Form;
use layerprint_popularity::sample::Target;
use layerprint_popularity::stats::FOLDS;
use layerprint_popularity::table::Counts;
use layerprint_popularity::{Context, Estimator};

use super::options::{TableOptions, one_of, read_table};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableOptions,
    /// Where to write the estimator
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Which form of DARTER to fit
    #[arg(long, default_value = "regularized", value_parser = one_of(&[
        ("regularized", Form::Regularized, "Small trees on a log scale, shrunk towards the mean"),
        ("published", Form::Published, "As in the paper: trees on raw counts, with medians at the leaves"),
    ]))]
    form: Form,
    /// What reports call the context [default: the table's file name]
    #[arg(long)]
    name: Option<String>,
    /// What kind of images the rows are, such as "database images"
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The year in which the pulls and stars were counted
    #[arg(long)]
    year: Option<u32>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let TableOptions { path, repeats } = self.table;
        let table = read_table(&path, Counts::Required)?;
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = self.name.unwrap_or_else(stem);
        let context = Context { name, description: self.description, year: self.year, images: 0 };
        let folds = Target::ALL.len() * FOLDS * repeats;
        let bar = output::progress_bar("Cross-validating", folds as u64, "{pos}/{len}");
        let estimator = Estimator::train(&table, context, self.form, repeats, &|| bar.inc(1))?;
        drop(bar);
        replace(&self.out, &estimator.to_json())
            .with_context(|| format!("could not write {}", self.out.display()))?;
        let rows = Target::ALL.map(|target| {
            let error = estimator.fitted(target).error;
            let [own, constant] = [error.estimator, error.constant].map(|it| format!("{it:.3}"));
            [target.name().to_owned(), own, constant, error.verdict()]
        });
        output::print(|out| output::table(out, ["TARGET", "MSLE", "CONSTANT'S", "VERDICT"], rows))
    }
}

/// Replaces the file atomically, so that a reader sees either the old file or the new one.
fn replace(path: &Path, contents: &str) -> std::io::Result<()> {
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.write_all(contents.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
