//! The command line: arguments and presentation. Results go to standard output, and everything
//! else to standard error.

mod cache_options;
mod cluster_options;
mod diff;
mod export;
mod feed;
mod find;
mod findings;
mod image_options;
mod learn;
mod model;
mod model_options;
mod names;
mod operator;
mod output;
pub mod page;
mod popularity;
mod rating;
mod scan;
mod scan_options;
mod settings;
mod triage_options;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use layerprint_scanner::advisory::PUBLIC_FEED;
use layerprint_scanner::policy::{Blame, Policy, Verdict};
use layerprint_scanner::text::printable;
use tracing_subscriber::EnvFilter;

/// Tells what software really runs in container images, even without package metadata.
#[derive(Parser)]
#[command(name = "layerprint", version, max_term_width = 100)]
enum Command {
    /// Rank an image's vulnerabilities by the public advisories, and fail on high ones
    #[command(
        mut_arg("advisories", |flag| flag.default_value(PUBLIC_FEED)),
        mut_arg("output", |flag| flag.default_value("findings")),
        mut_arg("fail_on", |flag| flag.default_value("high")),
        after_help = scan::CHECK_HELP,
    )]
    Check(Box<scan::Args>),
    /// List an image's packages, and with --advisories its vulnerabilities
    Scan(Box<scan::Args>),
    /// List what changed between two images or reports
    Diff(Box<diff::Args>),
    /// Build and share a compact copy of the advisories
    Feed(feed::Args),
    /// Teach a model new releases
    Learn(learn::Args),
    /// Inspect, evaluate, tune and share models
    Model(model::Args),
    /// Estimate an image's pulls and stars, and how to raise them
    Popularity(popularity::Args),
    /// List the workloads that run a package or are affected by an advisory
    Find(find::Args),
    /// List the cluster's vulnerabilities, the most urgent first
    Findings(findings::Args),
    /// Write one of the cluster's reports, or all, as standard documents
    Export(export::Args),
    /// Watch Pods and keep reports on their images
    Operator(Box<operator::Args>),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The exit code of a command that did its work. Bad arguments exit with 2, and errors with 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    /// A `--fail-on` condition holds, or `model tune` missed its objectives.
    Flagged = 3,
    /// The result was printed, but something could not be read or checked.
    Incomplete = 4,
}

#[derive(Clone, Copy, clap::Args)]
struct Leniency {
    /// Only warn, and do not exit with 4, where the image hides something; a missing or stale feed is never excused
    #[arg(long)]
    allow_incomplete: bool,
}

impl Leniency {
    fn policy(self) -> Policy {
        Policy { allows_incomplete: self.allow_incomplete, ..Policy::default() }
    }

    fn outcome(self, verdict: Verdict) -> Outcome {
        if verdict == Verdict::Incomplete(Blame::Feed) && self.allow_incomplete {
            output::remark("--allow-incomplete excuses only what an image hides");
        }
        match verdict {
            Verdict::Pass => Outcome::Success,
            Verdict::Incomplete(_) => Outcome::Incomplete,
            Verdict::Fail => Outcome::Flagged,
        }
    }

    /// Chooses the exit code of a command without `--fail-on` from the causes of its answer's gaps.
    fn outcome_of_gaps(self, causes: impl IntoIterator<Item = Blame>) -> Outcome {
        self.outcome(self.policy().verdict_on_gaps(causes))
    }
}

/// Makes an error for bad arguments that clap cannot detect. It exits as clap's own errors do.
fn usage_error(message: &str) -> anyhow::Error {
    bad_arguments(message).into()
}

fn bad_arguments(message: &str) -> clap::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n"))
}

pub fn main() -> ExitCode {
    let command = parse(command_first(std::env::args_os().collect()));
    // kube logs the errors that a command goes on to report itself.
    start_logging(if matches!(command, Command::Operator(_)) {
        "info"
    } else {
        "warn,kube_client=off"
    });
    layerprint_scanner::tls::install_provider();
    match run(command) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            if let Some(usage) = error.downcast_ref::<clap::Error>() {
                usage.exit();
            }
            output::remark(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Parses the arguments together with the command's file of settings, or exits.
fn parse(mut arguments: Vec<OsString>) -> Command {
    let mut definition = Command::command();
    let matches = definition.try_get_matches_from_mut(&arguments).unwrap_or_else(|it| it.exit());
    let settings = matches.subcommand().and_then(|(name, given)| {
        Some((settings::file(name, given)?, definition.find_subcommand(name)?, given))
    });
    let Some((file, command, given)) = settings else {
        return Command::from_arg_matches(&matches).unwrap_or_else(|it| it.exit());
    };
    output::remark(&format!("Using the settings in {}", file.display()));
    let further = settings::arguments(&file, command, given).unwrap_or_else(|error| {
        // A YAML error goes on to quote the file.
        let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
        bad_arguments(&format!("could not use {}: {}", file.display(), printable(&cause))).exit()
    });
    arguments.splice(2..2, further);
    Command::parse_from(arguments)
}

/// Moves the command in front of its flags. kubectl accepts flags before a command too, so people
/// write `kubectl layerprint -n shop find`.
fn command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    const WITH_VALUE: [&str; 10] = [
        "-n",
        "--namespace",
        "-l",
        "--selector",
        "-o",
        "--output",
        "--context",
        "--kubeconfig",
        "--as",
        "--as-group",
    ];
    let mut position = 1;
    while let Some(argument) = arguments.get(position).and_then(|argument| argument.to_str()) {
        match argument {
            "-h" | "--help" | "-V" | "--version" => break,
            flag if WITH_VALUE.contains(&flag) => position += 2,
            flag if flag.starts_with('-') => position += 1,
            _ => {
                arguments[1..=position].rotate_right(1);
                break;
            }
        }
    }
    arguments
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Check(args) => args.with_public_catalogues().run(),
        Command::Scan(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Feed(args) => args.run(),
        Command::Learn(args) => args.run(),
        Command::Model(args) => args.run(),
        Command::Popularity(args) => args.run(),
        Command::Find(args) => args.run(),
        Command::Findings(args) => args.run(),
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
