//! `layerprint feed`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use indicatif::DecimalBytes;
use itertools::Itertools;
use layerprint_scanner::advisory::built::{self, BuildOptions, Manifest};
use layerprint_scanner::advisory::{DEFAULT_MAX_AGE, PUBLIC_FEED, Source};

use super::cache_options::CacheOptions;
use super::image_options::{HttpOptions, RegistryOptions, as_user};
use super::triage_options::CatalogueOptions;
use super::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Gather every source of advisories, KEV, EPSS and the dates of end of life into small files
    Build(Box<BuildArgs>),
    /// Upload a built feed to a registry as an OCI artifact
    Push {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        registry: RegistryOptions,
    },
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint feed build --out feed
  layerprint scan registry.example/shop:1.4 --advisories feed")]
struct BuildArgs {
    /// Read the publishers' files from this folder or mirror [default: their public addresses]
    #[arg(long, value_name = "DIR|URL", default_value = PUBLIC_FEED, hide_default_value = true)]
    from: Source,
    /// Write the feed into this folder, in place of the one that is there
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also include the sources whose licences forbid passing them on, for your own use
    #[arg(long)]
    include_restricted: bool,
    #[command(flatten)]
    catalogues: CatalogueOptions,
    #[command(flatten)]
    http: HttpOptions,
    #[command(flatten)]
    cache: CacheOptions,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self.action {
            Action::Build(args) => args.run()?,
            Action::Push { folder, reference, registry } => {
                let name = reference.strip_prefix("oci://").unwrap_or(&reference);
                let digest = built::push(&folder, &registry.registries()?, as_user(name));
                let digest = digest.with_context(|| format!("could not push {reference}"))?;
                output::print(|out| writeln!(out, "{digest}"))?;
            }
        }
        Ok(Outcome::Success)
    }
}

impl BuildArgs {
    fn run(self) -> anyhow::Result<()> {
        let http = self.http.http()?;
        let source = self.cache.open_feed(self.from, DEFAULT_MAX_AGE, &http)?;
        let options = BuildOptions {
            folder: &self.out,
            catalogues: &self.catalogues.catalogues(http, None),
            includes_restricted: self.include_restricted,
        };
        let manifest = output::spin("Building the feed", || built::build(&source.feed, &options));
        describe(&manifest.context("could not build the feed")?)
    }
}

fn describe(manifest: &Manifest) -> anyhow::Result<()> {
    let rows = manifest.sources.iter().map(|source| {
        let parts = manifest.parts.iter().filter(|it| it.database == source.name).collect_vec();
        let files = parts.iter().map(|it| &it.file).chain(manifest.attachments.get(&source.name));
        let newest = parts.iter().map(|it| it.updated).max();
        [
            source.name.clone(),
            files.clone().count().to_string(),
            DecimalBytes(files.map(|it| it.size).sum()).to_string(),
            newest.map(|time| time.strftime("%F").to_string()).unwrap_or_default(),
            source.license.clone(),
        ]
    });
    output::print(|out| {
        output::table(out, ["SOURCE", "FILES", "SIZE", "UPDATED", "LICENCE"], rows)
    })?;
    if !manifest.left_out.is_empty() {
        let names = manifest.left_out.iter().map(|it| &it.name).join(", ");
        output::remark(&format!(
            "Left out, because their licences forbid passing them on: {names}. \
             For your own use, add --include-restricted."
        ));
    }
    Ok(())
}
