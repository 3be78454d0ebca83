//! Arguments and presentation. Results go to standard output, everything else to standard error.

mod cluster_options;
mod export;
mod find;
mod image_options;
mod learn;
mod model;
mod model_options;
mod operator;
mod output;
mod popularity;
mod scan;
mod scan_options;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracing_subscriber::EnvFilter;

use crate::text::printable;

/// Tells what software really runs in container images, even without package metadata.
#[derive(Parser)]
#[command(name = "layerprint", version, max_term_width = 100)]
enum Command {
    /// List an image's packages
    Scan(scan::Args),
    /// Teach a model new releases
    Learn(learn::Args),
    /// Inspect, evaluate, tune and share models
    Model(model::Args),
    /// Estimate an image's pulls and stars, and how to raise them
    Popularity(popularity::Args),
    /// List the workloads that run a package or are affected by an advisory
    Find(find::Args),
    /// Print an image's report from the cluster as a standard SBOM
    Export(export::Args),
    /// Watch Pods and keep reports on their images
    Operator(Box<operator::Args>),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// How a command that did its work ends. clap exits with 2 for bad arguments, and errors with 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    /// A `--fail-on` condition holds.
    Flagged = 3,
    /// The result was printed, but something could not be read.
    Incomplete = 4,
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    // kube logs the errors that a command goes on to report itself.
    start_logging(if matches!(command, Command::Operator(_)) {
        "info"
    } else {
        "warn,kube_client=off"
    });
    crate::tls::install_provider();
    match run(command) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            writeln!(io::stderr(), "error: {}", printable(&format!("{error:#}"))).ok();
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Scan(args) => args.run(),
        Command::Learn(args) => args.run(),
        Command::Model(args) => args.run(),
        Command::Popularity(args) => args.run(),
        Command::Find(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Operator(args) => args.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "layerprint", &mut script);
            output::print(|out| out.write_all(&script))?;
            Ok(Outcome::Success)
        }
    }
}

fn start_logging(default_level: &str) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| default_level.into());
    // oci-client logs what registries answer, which may hold a tenant's token.
    let filter = filter.add_directive("oci_client=off".parse().expect("the directive is valid"));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    logger.with_ansi(io::stderr().is_terminal()).init();
}
