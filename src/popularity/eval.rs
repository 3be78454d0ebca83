//! `layerprint popularity eval`.

use std::io::{self, Write};

use layerprint_learning::popularity::eval::{self, Errors, Evaluation};
use layerprint_popularity::sample::Target;
use layerprint_popularity::stats::Spread;
use layerprint_popularity::table::Counts;
use layerprint_popularity::words;

use super::options::{Output, TableOptions, read_table};
use crate::output;

/// This is shown for a method that could not be fitted to so few rows.
const UNFITTED: &str = "n/a";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableOptions,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let TableOptions { path, repeats } = self.table;
        let table = read_table(&path, Counts::Required)?;
        let samples = [Target::Pulls, Target::Stars].map(|target| table.sample(target));
        let samples: Vec<_> = samples.into_iter().collect::<Result<_, _>>()?;
        let bar = output::progress_bar("Evaluating", 2 * eval::STEPS as u64, "{pos}/{len}");
        let [pulls, stars] =
            [0, 1].map(|at| eval::evaluate(&samples[at], Target::ALL[at], repeats, &|| bar.inc(1)));
        drop(bar);
        match self.output {
            Output::Json => output::print_json(&[pulls, stars]),
            Output::Text => output::print(|out| {
                errors(out, &pulls, &stars, repeats)?;
                [&pulls, &stars].into_iter().try_for_each(|it| cold_start(out, it))?;
                [&pulls, &stars].into_iter().try_for_each(|it| advice(out, it))
            }),
        }
    }
}

fn errors(
    out: &mut output::Screen<'_>,
    pulls: &Evaluation,
    stars: &Evaluation,
    repeats: usize,
) -> io::Result<()> {
    writeln!(out, "Median absolute error (MAE) and mean squared logarithmic error (MSLE)")?;
    writeln!(out, "Mean ± standard deviation of {repeats} × 5 folds of {} images\n", pulls.images)?;
    let cells = |errors: Option<Errors>| match errors {
        Some(it) => {
            [spread(it.median_absolute, words::count), spread(it.msle, |it| format!("{it:.3}"))]
        }
        None => [UNFITTED; 2].map(str::to_owned),
    };
    let rows = pulls.methods.iter().zip(&stars.methods).map(|(pulls, stars)| {
        let ([a, b], [c, d]) = (cells(pulls.errors), cells(stars.errors));
        [pulls.name.to_owned(), a, b, c, d]
    });
    output::table(out, ["MODEL", "PULLS MAE", "PULLS MSLE", "STARS MAE", "STARS MSLE"], rows)
}

fn cold_start(out: &mut output::Screen<'_>, evaluation: &Evaluation) -> io::Result<()> {
    let target = evaluation.target.name();
    writeln!(out, "\nCold start, {target}: MAE / MSLE by the share of the training rows used\n")?;
    let cell =
        |it: Errors| format!("{} / {:.3}", words::count(it.median_absolute.mean), it.msle.mean);
    let rows = evaluation.methods.iter().map(|method| {
        let points = method.cold_start.iter().map(|it| it.errors.map_or(UNFITTED.to_owned(), cell));
        labelled(method.name, points)
    });
    let header = labelled("MODEL", eval::SHARES.iter().map(|percent| format!("{percent}%")));
    output::table(out, header.each_ref().map(String::as_str), rows)
}

fn labelled(label: &str, points: impl Iterator<Item = String>) -> [String; 1 + eval::SHARES.len()] {
    let mut cells = std::iter::once(label.to_owned()).chain(points);
    std::array::from_fn(|_| cells.next().unwrap_or_default())
}

fn advice(out: &mut output::Screen<'_>, evaluation: &Evaluation) -> io::Result<()> {
    let target = evaluation.target.name();
    writeln!(
        out,
        "\nDIM against random changes, {target}: what DARTER estimates for each image\n"
    )?;
    let rows = evaluation.advice.iter().map(|score| {
        let [raised, lowered] =
            [score.raised, score.lowered].map(|it| format!("{:.0}%", 100.0 * it));
        let changes = spread(score.changes, |it| format!("{it:.2}"));
        [score.name.clone(), changes, spread(score.gain, words::count), raised, lowered]
    });
    output::table(out, ["METHOD", "CHANGES", "GAIN", "RAISED", "LOWERED"], rows)
}

fn spread(Spread { mean, deviation }: Spread, show: fn(f64) -> String) -> String {
    format!("{} ± {}", show(mean), show(deviation))
}
