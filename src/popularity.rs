//! `layerprint popularity`.

mod crawl;
mod estimate;
mod eval;
mod improve;
mod options;
mod text;
mod train;
mod tree;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Estimate the pulls and stars of an image, or of every row of a table
    Estimate(estimate::Args),
    /// Find the fewest changes that raise an image's estimate
    Improve(improve::Args),
    /// Fit an estimator to a table of images
    Train(train::Args),
    /// Compare DARTER and DIM with their baselines on a table of images
    Eval(eval::Args),
    /// Collect a table of images from Docker Hub, without running any
    Crawl(crawl::Args),
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self.command {
            Command::Estimate(args) => args.run()?,
            Command::Improve(args) => args.run()?,
            Command::Train(args) => args.run()?,
            Command::Eval(args) => args.run()?,
            Command::Crawl(args) => return args.run(),
        }
        Ok(Outcome::Success)
    }
}
