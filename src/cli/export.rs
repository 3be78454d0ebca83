//! `layerprint export`.

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        anyhow::bail!("this command is not built yet")
    }
}
