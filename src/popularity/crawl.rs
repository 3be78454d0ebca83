//! `layerprint popularity crawl`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use indicatif::ProgressBar;
use layerprint_learning::popularity::crawl::{Journal, RetryingHub, WantedRepository};
use layerprint_popularity::Features;
use layerprint_popularity::hub::{self, Counts, Hub};
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::{image, scan};
use url::Url;

use super::options::could_not_read;
use crate::scan_options::ScanOptions;
use crate::{Outcome, output};

/// One image waits out the registry's rate limit at most this often.
const MAX_WAITS: usize = 10;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).multiple(true))]
pub struct Args {
    /// Such as nginx or team/app:1 [default tag: latest, or else the newest]
    #[arg(value_name = "REPOSITORY", group = "input")]
    repositories: Vec<WantedRepository>,
    /// A file with one repository a line
    #[arg(long, value_name = "FILE", group = "input")]
    from: Option<PathBuf>,
    /// Every repository of this user or organisation; repeatable
    #[arg(long, value_name = "NAME", group = "input")]
    namespace: Vec<String>,
    /// The table to write. Repositories that it already has are not asked for again
    #[arg(long, value_name = "CSV")]
    out: PathBuf,
    /// Where Docker Hub's API is
    #[arg(long, value_name = "URL", default_value = hub::DEFAULT_URL)]
    hub_url: Url,
    /// Where to pull the images from
    #[arg(long, value_name = "HOST[/PATH]", default_value = "docker.io")]
    registry: String,
    #[command(flatten)]
    scan: ScanOptions,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let mut wanted = self.repositories.clone();
        if let Some(path) = &self.from {
            wanted.extend(read_list(path).with_context(|| could_not_read(path))?);
        }
        let unwritable = || format!("could not add to {}", self.out.display());
        let mut journal = Journal::open(&self.out).with_context(unwritable)?;
        let bar = output::progress_bar("Crawling", 0, "{pos}/{len}");
        let on_pause = |cause: &hub::Error, pause| announce_pause(&bar, cause, pause);
        let http = self.scan.image.registry.http.http()?;
        let hub = RetryingHub::new(Hub::connect(self.hub_url.clone(), &http)?, &on_pause)?;
        let mut is_all_listed = true;
        for namespace in &self.namespace {
            is_all_listed &= list(&hub, namespace, &mut wanted, &bar)?;
        }

        bar.set_length(wanted.len() as u64);
        let crawler = Crawler { args: &self, hub, model: Model::built_in(), bar: &bar };
        let (mut added, mut kept, mut skipped) = (0, 0, 0);
        for wanted in bar.wrap_iter(wanted.iter()) {
            let repository = &wanted.repository;
            if journal.has(repository) {
                kept += 1;
                continue;
            }
            bar.set_message(repository.to_string());
            match crawler.collect(wanted) {
                Ok((features, counts)) => {
                    journal.add(repository, features, counts).with_context(unwritable)?;
                    added += 1;
                }
                Err(error) if concerns_one_repository(&error) => {
                    say(&bar, &format!("warning: skipped {repository}: {error:#}"));
                    skipped += 1;
                }
                Err(error) => {
                    return Err(
                        error.context(format!("stopped at {repository}; run again to go on"))
                    );
                }
            }
        }
        say(&bar, &format!("{added} added, {kept} there already, {skipped} skipped"));
        Ok(if skipped == 0 && is_all_listed { Outcome::Success } else { Outcome::Incomplete })
    }
}

struct Crawler<'a> {
    args: &'a Args,
    hub: RetryingHub<'a>,
    model: Model,
    bar: &'a ProgressBar,
}

impl Crawler<'_> {
    fn collect(&self, wanted: &WantedRepository) -> anyhow::Result<(Features, Counts)> {
        let counts = self.hub.counts(wanted)?;
        let name = format!("{}/{}", self.args.registry, wanted.repository.path());
        let mut features =
            self.scan(&format!("{name}{}", wanted.version.as_deref().unwrap_or(":latest")));
        if wanted.version.is_none()
            && let Err(error) = &features
            && let Some(image::Error::NotFound(_)) = pull_error(error)
            && let Some(tag) = self.hub.newest_tag(&wanted.repository)?
        {
            features = self.scan(&format!("{name}:{tag}"));
        }
        Ok((features?, counts))
    }

    fn scan(&self, reference: &str) -> anyhow::Result<Features> {
        let mut waits = 0..MAX_WAITS;
        loop {
            let result = self.bar.suspend(|| self.args.scan.features(reference, &self.model));
            match result.as_ref().err().and_then(pull_error) {
                Some(cause @ image::Error::RateLimited { pause, .. }) if waits.next().is_some() => {
                    announce_pause(self.bar, cause, *pause);
                    std::thread::sleep(*pause);
                }
                _ => return result,
            }
        }
    }
}

/// Adds the namespace's repositories to `wanted`, and returns whether the list is complete. A
/// partial list is still worth crawling.
fn list(
    hub: &RetryingHub<'_>,
    namespace: &str,
    wanted: &mut Vec<WantedRepository>,
    bar: &ProgressBar,
) -> anyhow::Result<bool> {
    let before = wanted.len();
    let Err(error) = hub.list(namespace, wanted) else { return Ok(true) };
    let listed = wanted.len() - before;
    if listed == 0 {
        return Err(error).context(format!("could not list {namespace}"));
    }
    let why = match error {
        hub::Error::Status(status) if status.is_client_error() => {
            format!("{error}, as it does when an anonymous client pages past 1,000 entries")
        }
        _ => error.to_string(),
    };
    let advice = "name the others with --from";
    say(bar, &format!("warning: the list of {namespace} stops after {listed}: {why}; {advice}"));
    Ok(false)
}

fn read_list(path: &Path) -> anyhow::Result<Vec<WantedRepository>> {
    let text = layerprint_scanner::text::read_file(path)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    let names = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    names.map(|(number, name)| name.parse().map_err(|it| anyhow!("line {number}: {it}"))).collect()
}

fn pull_error(error: &anyhow::Error) -> Option<&image::Error> {
    match error.downcast_ref() {
        Some(scan::Error::Image(cause) | scan::Error::Source { cause, .. }) => Some(cause),
        _ => error.downcast_ref(),
    }
}

/// Returns false if Docker Hub or the registry is failing, as every further repository would.
fn concerns_one_repository(error: &anyhow::Error) -> bool {
    use image::Error::{RateLimited, Tls, Unavailable};
    match error.downcast_ref::<hub::Error>() {
        Some(cause) => matches!(cause, hub::Error::NotFound),
        None => {
            !matches!(pull_error(error), Some(RateLimited { .. } | Tls { .. } | Unavailable { .. }))
        }
    }
}

fn announce_pause(bar: &ProgressBar, cause: &dyn std::fmt::Display, pause: Duration) {
    say(bar, &format!("{cause}; trying again in {} s", pause.as_secs().max(1)));
}

fn say(bar: &ProgressBar, line: &str) {
    bar.suspend(|| output::remark(line));
}
