//! The flags that say what to fix first, and what was accepted.

mod exceptions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::advisory::triage::{self, Catalogues, Exploitation, Statement, Triage};
use layerprint_scanner::advisory::{Feed, Source};
use layerprint_scanner::http::Http;

use super::output;

#[derive(clap::Args)]
pub struct TriageOptions {
    /// Accept the findings that this OpenVEX document, or a folder of them, calls not affected or fixed; repeatable
    #[arg(long, value_name = "FILE")]
    vex: Vec<PathBuf>,
    /// Accept the findings that this .trivyignore or .trivyignore.yaml lists
    #[arg(long, value_name = "FILE")]
    ignore_file: Option<PathBuf>,
    /// Accept the findings and gaps that the VulnerabilityExceptions in this file name; repeatable
    #[arg(long, value_name = "FILE")]
    exceptions: Vec<PathBuf>,
    #[command(flatten)]
    pub catalogues: CatalogueOptions,
}

#[derive(clap::Args)]
pub struct CatalogueOptions {
    /// CISA's catalogue of known exploited vulnerabilities: a file, a folder or a URL [default: the built feed's]
    #[arg(long, value_name = "SOURCE")]
    kev: Option<Source>,
    /// FIRST's EPSS scores: a file, a folder or a URL [default: the built feed's]
    #[arg(long, value_name = "SOURCE")]
    epss: Option<Source>,
    /// Whether a catalogue without a source comes from its publisher, as far as that can be reached.
    #[arg(skip)]
    pub are_public_by_default: bool,
}

/// The KEV and EPSS data, VEX statements and ignore file that the flags name, once read.
pub struct TriageData {
    exploitation: Exploitation,
    statements: Vec<Statement>,
}

impl CatalogueOptions {
    pub fn catalogues(&self, http: Http, cache: Option<PathBuf>) -> Catalogues {
        Catalogues::new(self.kev.clone(), self.epss.clone(), http, cache)
    }

    /// A download that fails is only a warning while the cache has a recent copy.
    fn load(
        &self,
        feed: Option<&Feed>,
        http: &Http,
        cache: Option<&Path>,
        max_age: Duration,
    ) -> Result<Exploitation, triage::Error> {
        let catalogues = self
            .catalogues(http.clone(), cache.map(|it| it.join("exploitation")))
            .with_max_age(max_age);
        let catalogues =
            if self.are_public_by_default { catalogues.or_public() } else { catalogues };
        let errors = output::spin("Reading KEV and EPSS", || catalogues.refresh(feed).errors);
        let exploitation = catalogues.current();
        for error in errors {
            if !catalogues.has_all_named() {
                return Err(error);
            }
            output::warn([format!("{error}; any copy in the cache is used")]);
        }
        output::warn(exploitation.stale_kev.map(|date| {
            format!("the KEV of {date} is stale, so what it does not list may be exploited too")
        }));
        Ok(exploitation)
    }
}

impl TriageOptions {
    pub fn is_set(&self) -> bool {
        self.catalogues.kev.is_some()
            || self.catalogues.epss.is_some()
            || self.ignore_file.is_some()
            || !self.vex.is_empty()
            || !self.exceptions.is_empty()
    }

    pub fn load(
        &self,
        feed: Option<&Feed>,
        http: &Http,
        cache: Option<&Path>,
        max_age: Duration,
    ) -> anyhow::Result<TriageData> {
        let mut statements = Vec::new();
        for path in &self.vex {
            statements.extend(triage::read_openvex(path)?);
        }
        if let Some(path) = &self.ignore_file {
            statements.extend(triage::read_ignore_file(path)?);
        }
        for path in &self.exceptions {
            statements.extend(exceptions::read(path)?);
        }
        Ok(TriageData {
            exploitation: self.catalogues.load(feed, http, cache, max_age)?,
            statements,
        })
    }
}

impl TriageData {
    pub fn has_kev(&self) -> bool {
        self.exploitation.has_kev()
    }

    pub fn has_current_kev(&self) -> bool {
        self.exploitation.has_current_kev()
    }

    pub fn triage(&self) -> Triage<'_> {
        Triage {
            exploitation: &self.exploitation,
            statements: &self.statements,
            now: Timestamp::now(),
        }
    }
}
