//! `layerprint popularity improve`.

use clap::builder::PossibleValuesParser;
use layerprint_popularity::dim::Constraints;
use layerprint_popularity::{software, words};
use layerprint_scanner::fingerprint::Model;

use super::options::{EstimatorOptions, Output};
use super::text::{self, View};
use crate::scan_options::ScanOptions;
use crate::{output, usage_error};

#[derive(clap::Args)]
pub struct Args {
    /// A registry reference, oci:DIR, oci-archive:FILE, docker-archive:FILE or dir:PATH
    image: String,
    /// The number of pulls to reach, such as 50k [default: any gain of a tenth]
    #[arg(long, value_name = "COUNT", value_parser = words::parse)]
    target_pulls: Option<u64>,
    /// The number of stars to reach
    #[arg(long, value_name = "COUNT", value_parser = words::parse)]
    target_stars: Option<u64>,
    /// Programs that must stay; separate several with commas
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',', value_parser = programs())]
    keep: Vec<String>,
    /// Programs that may go, besides tools such as curl and git
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',', value_parser = programs())]
    #[arg(hide_possible_values = true)]
    may_remove: Vec<String>,
    /// Programs that the image has a use for; no others are ever added
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',', value_parser = programs())]
    #[arg(hide_possible_values = true)]
    may_add: Vec<String>,
    /// Stay on the present operating system
    #[arg(long)]
    keep_os: bool,
    /// The least download size that can be reached, such as 40MB [default: half the present one]
    #[arg(long, value_name = "SIZE", value_parser = words::parse)]
    min_size: Option<u64>,
    /// The largest download size that is acceptable
    #[arg(long, value_name = "SIZE", value_parser = words::parse)]
    max_size: Option<u64>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    estimator: EstimatorOptions,
    #[command(flatten)]
    scan: ScanOptions,
}

fn programs() -> PossibleValuesParser {
    PossibleValuesParser::new(software::NAMES)
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        if self.min_size.zip(self.max_size).is_some_and(|(min, max)| min > max) {
            return Err(usage_error("--min-size is above --max-size"));
        }
        let estimators = self.estimator.load()?;
        let estimator = estimators.get(self.estimator.kind(&self.image));
        let features = self.scan.features(&self.image, &Model::built_in())?;
        let constraints = Constraints {
            pulls: self.target_pulls,
            stars: self.target_stars,
            keep: self.keep,
            may_add: self.may_add,
            may_remove: self.may_remove,
            keep_os: self.keep_os,
            min_download_bytes: self.min_size,
            max_download_bytes: self.max_size,
            ..Constraints::default()
        };
        match self.output {
            Output::Text => output::print(|out| {
                text::write(out, &self.image, &features, estimator, &constraints, View::Improve)
            }),
            Output::Json => output::print_json(&estimator.report(&features, &constraints)),
        }
    }
}
