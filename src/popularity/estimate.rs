//! `layerprint popularity estimate`.

use std::path::PathBuf;

use layerprint_popularity::dim::Constraints;
use layerprint_popularity::sample::Target;
use layerprint_popularity::table::{Counts, Row, Table};
use layerprint_popularity::{Estimators, Report, words};
use layerprint_scanner::fingerprint::Model;

use super::options::{EstimatorOptions, read_table};
use super::text::{self, View};
use crate::output;
use crate::scan_options::ScanOptions;

#[derive(clap::Args)]
pub struct Args {
    /// A registry reference, oci:DIR, oci-archive:FILE, docker-archive:FILE or dir:PATH
    #[arg(required_unless_present = "table", conflicts_with = "table")]
    image: Option<String>,
    /// Estimate every row of this table instead, replacing any pulls and stars in it
    #[arg(long, value_name = "CSV")]
    table: Option<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    estimator: EstimatorOptions,
    #[command(flatten)]
    scan: ScanOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    #[value(alias = "table")]
    Text,
    /// As in a PopularityReport
    Json,
    /// The columns that `train` reads
    Csv,
}

#[derive(serde::Serialize)]
struct NamedReport<'a> {
    name: &'a str,
    #[serde(flatten)]
    report: Report,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let estimators = self.estimator.load()?;
        let mut table = Table::default();
        if let Some(path) = &self.table {
            table = read_table(path, Counts::Ignored)?;
        } else if let Some(name) = self.image.clone() {
            let features = self.scan.features(&name, &Model::built_in())?;
            table.rows.push(Row { name, features, pulls: None, stars: None });
        }
        let constraints = Constraints::default();
        let estimator = |row: &Row| estimators.get(self.estimator.kind(&row.name));
        let mut reports = table.rows.iter().map(|row| NamedReport {
            name: &row.name,
            report: estimator(row).report(&row.features, &constraints),
        });
        match (self.output, &table.rows[..]) {
            (Output::Csv, _) => {
                self.fill(&mut table, &estimators);
                output::print(|out| table.write(out))
            }
            (Output::Text, [row]) if self.image.is_some() => output::print(|out| {
                text::write(
                    out,
                    &row.name,
                    &row.features,
                    estimator(row),
                    &constraints,
                    View::Estimate,
                )
            }),
            (Output::Text, _) => output::print(|out| {
                let header = ["NAME", "CONTEXT", "PULLS", "80% RANGE", "STARS", "80% RANGE"];
                output::table(out, header, reports.map(line))
            }),
            (Output::Json, _) if self.image.is_some() => output::print_json(&reports.next()),
            (Output::Json, _) => output::print_json(&reports.collect::<Vec<_>>()),
        }
    }

    fn fill(&self, table: &mut Table, estimators: &Estimators) {
        for row in &mut table.rows {
            let estimator = estimators.get(self.estimator.kind(&row.name));
            [row.pulls, row.stars] = Target::ALL.map(|target| {
                let estimate = estimator.fitted(target).darter.estimate(&row.features);
                // Most images have less than one star, where rounding would be most of the error.
                let precision = if estimate < 10.0 { 100.0 } else { 1.0 };
                Some((estimate * precision).round() / precision)
            });
        }
    }
}

fn line(NamedReport { name, report }: NamedReport<'_>) -> [String; 6] {
    let Report { context, pulls, stars, .. } = report;
    let count = |count: u64| words::count(count as f64);
    let [name, context] = [name.to_owned(), context.name];
    [
        name,
        context,
        count(pulls.estimate),
        text::range(&pulls),
        count(stars.estimate),
        text::range(&stars),
    ]
}
