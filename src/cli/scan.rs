//! `layerprint scan`.

use super::scan_options::ScanOptions;
use super::{Outcome, output};
use crate::fingerprint::Model;

#[derive(clap::Args)]
pub struct Args {
    /// A registry reference, oci:DIR, docker-archive:FILE or dir:PATH
    image: String,
    #[arg(short, long, default_value = "json")]
    output: String,
    #[command(flatten)]
    options: ScanOptions,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let scan = self.options.scan(&self.image, &Model::built_in())?;
        output::print(|out| Ok(serde_json::to_writer_pretty(out, &scan.sbom)?))?;
        Ok(if scan.sbom.problems.is_empty() { Outcome::Success } else { Outcome::Incomplete })
    }
}
