//! Turns an image reference or an SBOM file into an inventory and findings, for `scan` and `diff`.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use layerprint_kubernetes::api::{self, ContainerSBOM, Contents};
use layerprint_scanner::advisory::{Assessment, DEFAULT_MAX_AGE, RegistryAccess, Source};
use layerprint_scanner::image::Platform;
use layerprint_scanner::image::credentials::Logins;
use layerprint_scanner::import::{self, Imported};
use layerprint_scanner::inventory::Sbom;

use crate::cache_options::OpenFeed;
use crate::model_options::ModelOptions;
use crate::scan_options::{IndexOptions, ScanOptions};
use crate::triage_options::{TriageData, TriageOptions};
use crate::{output, usage_error};

const DAY: u64 = 24 * 60 * 60;

#[derive(clap::Args)]
pub struct InspectOptions {
    /// Match the packages against the feed in this folder, at this URL or in this registry
    #[arg(long, value_name = "DIR|URL|REF", env = "LAYERPRINT_ADVISORIES")]
    pub advisories: Option<Source>,
    /// The age at which advisories count as stale
    #[arg(long, value_name = "DAYS", default_value_t = DEFAULT_MAX_AGE.as_secs() / DAY)]
    advisories_max_age: u64,
    #[command(flatten)]
    pub triage: TriageOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    index: IndexOptions,
    #[command(flatten)]
    options: ScanOptions,
}

/// Scans images and matches their packages against advisories, as the flags say.
pub struct Inspector<'a> {
    options: &'a InspectOptions,
    advisories: Option<OpenFeed>,
    pub triage: TriageData,
}

impl InspectOptions {
    pub fn open(&self) -> anyhow::Result<Inspector<'_>> {
        if self.triage.is_set() && self.advisories.is_none() {
            return Err(usage_error(
                "--vex, --ignore-file, --exceptions, --kev and --epss need --advisories",
            ));
        }
        let (registry, cache) = (&self.options.image.registry, &self.options.cache);
        let http = registry.http.http()?;
        let max_age = Duration::from_secs(self.advisories_max_age.saturating_mul(DAY));
        let open = |source| cache.open_feed(source, max_age, &http);
        let advisories = self.advisories.clone().map(open).transpose()?;
        let feed = advisories.as_ref().map(|it| &it.feed);
        if let Some(feed) = feed.filter(|it| it.is_in_registry()) {
            let (registries, credentials) = (registry.registries()?, Arc::new(Logins));
            feed.use_registry(RegistryAccess { registries, credentials });
        }
        let triage = self.triage.load(feed, &http, cache.folder().as_deref(), max_age)?;
        Ok(Inspector { options: self, advisories, triage })
    }
}

impl Inspector<'_> {
    /// Scans an image, or reads `sbom:FILE`.
    pub fn inventory(&self, reference: &str) -> anyhow::Result<Imported> {
        if let Some(path) = reference.strip_prefix("sbom:") {
            return read_document(path, self.options.options.image.platform.as_ref());
        }
        let InspectOptions { model, index, options, .. } = self.options;
        Ok(Imported { sbom: index.scan(reference, options, model)?, assessment: None })
    }

    /// Whether KEV was not asked for. A feed that cannot be read may have it.
    pub fn lacks_kev(&self) -> bool {
        !self.triage.has_kev()
            && !self.options.triage.catalogues.are_public_by_default
            && !self.advisories.as_ref().is_some_and(|it| it.feed.is_unreadable())
    }

    /// Returns `None` without `--advisories`.
    pub fn assess(&self, sbom: &Sbom) -> Option<Assessment> {
        let feed = &self.advisories.as_ref()?.feed;
        output::spin("Reading advisories", || feed.fetch_for(sbom));
        Some(feed.assess_with(sbom, &self.triage.triage().marker(sbom, &[])))
    }
}

/// Reads an SBOM or a saved report. The path `-` is standard input.
pub fn read_document(path: &str, platform: Option<&Platform>) -> anyhow::Result<Imported> {
    let read = || {
        let document = match path {
            "-" => import::read_for(io::stdin().lock(), "standard input", platform),
            path => import::read_for(File::open(path)?, path, platform),
        };
        match document {
            Err(import::Error::Report { json }) => read_report(&json),
            document => Ok(document?),
        }
    };
    read().with_context(|| format!("could not read the SBOM {path}"))
}

fn read_report(json: &str) -> anyhow::Result<Imported> {
    let report: ContainerSBOM = serde_json::from_str(json).context("it is malformed")?;
    match report.into_contents(&[]) {
        Ok(Contents { sbom, assessment }) => Ok(Imported { sbom, assessment: Some(assessment) }),
        Err(api::Error::MissingChunk(_)) => {
            bail!("the report lists only some packages; use `layerprint export -o json`")
        }
        Err(error) => Err(error.into()),
    }
}
