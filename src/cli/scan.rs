//! `layerprint scan`.

mod gate;
mod table;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;

use self::gate::Condition;
use super::model_options::ModelOptions;
use super::scan_options::{IndexOptions, ScanOptions};
use super::{Outcome, output};
use crate::advisory::{Assessment, DEFAULT_MAX_AGE, Feed, Source};
use crate::export::{Document, Format, source_date_epoch};
use crate::inventory::Sbom;
use crate::text::printable;

const DAY: u64 = 24 * 60 * 60;

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 done, 1 error, 2 bad arguments, \
    3 a --fail-on condition holds, 4 printed but incomplete")]
pub struct Args {
    /// A registry reference, oci:DIR, oci-archive:FILE, docker-archive:FILE or dir:PATH
    image: String,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Output,
    /// Exit with 3 if any of these is found; separate several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Condition>,
    /// Match the packages against OSV advisories from this folder or address
    #[arg(long, value_name = "DIR|URL", env = "LAYERPRINT_ADVISORIES")]
    #[arg(required_if_eq_any = gate::NEED_ADVISORIES.map(|value| ("fail_on", value)))]
    advisories: Option<Source>,
    /// The age at which advisories count as stale
    #[arg(long, value_name = "DAYS", default_value_t = DEFAULT_MAX_AGE.as_secs() / DAY)]
    advisories_max_age: u64,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    index: IndexOptions,
    #[command(flatten)]
    options: ScanOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    Table,
    /// layerprint's own JSON, with every field
    Json,
    /// CycloneDX 1.6
    CyclonedxJson,
    /// SPDX 2.3
    SpdxJson,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let created = source_date_epoch()?.unwrap_or_else(Timestamp::now);
        let sbom = self.index.scan(&self.image, &self.options, &self.model)?;
        let assessment = self.assess(&sbom)?;
        let assessment = assessment.as_ref();
        let document = Document { sbom: &sbom, assessment, created };
        output::print(|out| match self.output {
            Output::Table => table::write(out, &sbom, assessment),
            Output::Json => document.write(Format::Json, out),
            Output::CyclonedxJson => document.write(Format::CyclonedxJson, out),
            Output::SpdxJson => document.write(Format::SpdxJson, out),
        })?;

        let (outcome, reasons) = gate::judge(&self.fail_on, &sbom, assessment);
        for reason in reasons {
            writeln!(io::stderr(), "{}", printable(&reason)).ok();
        }
        Ok(outcome)
    }

    fn assess(&self, sbom: &Sbom) -> anyhow::Result<Option<Assessment>> {
        let Some(source) = self.advisories.clone() else { return Ok(None) };
        let scratch;
        let cache = if let Some(folder) = self.options.cache_folder() {
            folder.join("advisories")
        } else {
            scratch = tempfile::tempdir().context("could not make a folder for the advisories")?;
            scratch.path().to_owned()
        };
        let max_age = Duration::from_secs(self.advisories_max_age.saturating_mul(DAY));
        let feed = Feed::new(source, &cache, max_age);
        let spinner = output::progress_bar("Reading advisories", 1, "{elapsed}");
        spinner.enable_steady_tick(Duration::from_millis(250));
        feed.fetch_for(sbom);
        Ok(Some(feed.assess(sbom)))
    }
}
