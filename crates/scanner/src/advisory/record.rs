//! The one kind of record that every publisher's format becomes, and how OSV's does.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rating::Rating;
use super::rules::{Completeness, Database, Entry};
use super::{Severity, osv};
use crate::text::{shortened, without_bom};

const MAX_TITLE_CHARS: usize = 100;

/// What a record says about the vulnerability itself, apart from the affected packages.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advisory {
    pub id: String,
    pub aliases: Vec<String>,
    /// A distribution's advisory lists its CVEs here. One update may fix many.
    pub cves: Vec<String>,
    pub title: String,
    pub published: Option<Timestamp>,
}

/// What is indexed of one advisory.
pub struct Record {
    pub advisory: Advisory,
    pub modified: Option<Timestamp>,
    /// This is empty if the record is withdrawn.
    pub entries: Vec<Entry>,
    /// These are the CVEs that the record rates one by one.
    pub cve_ratings: Vec<(String, Rating)>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it follows version {0} of OSV's schema, and this layerprint reads version 1")]
    NewerSchema(String),
}

impl Advisory {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.aliases).chain(&self.cves).map(String::as_str)
    }

    /// Whether the advisory covers several CVEs, as a distribution's update often does.
    pub fn is_bundle(&self) -> bool {
        self.cves.len() > 1
    }
}

impl Record {
    /// If the advisory is about one CVE, `rating` is taken as that CVE's.
    pub fn new(
        advisory: Advisory,
        modified: Option<Timestamp>,
        entries: Vec<Entry>,
        rating: Rating,
    ) -> Self {
        let cve = advisory.ids().filter(|id| is_cve(id)).all_equal_value().ok().map(str::to_owned);
        let cve_ratings = Vec::from_iter(cve.zip(rating.severity().map(|_| rating)));
        Self { advisory, modified, entries, cve_ratings }
    }

    pub(super) fn parse(json: &[u8], database: &dyn Database) -> Result<Self, Error> {
        let mut json: osv::Record<'_> = serde_json::from_slice(without_bom(json))?;
        if let Some(version) = json.schema_version.take()
            && !matches!(version.split('.').next(), Some("0" | "1"))
        {
            return Err(Error::NewerSchema(version));
        }
        let mut shared = Rating::read(&json.database_specific, &json.severity);
        if is_malware(&json.id) {
            shared.stated = Some(Severity::Critical);
        }
        if json.withdrawn.is_some() {
            (json.affected, shared) = (Vec::new(), Rating::default());
        }
        let entries = entries(&json, database, &shared);
        let is_distribution = matches!(database.completeness(), Completeness::Distribution { .. });
        let time = |text: Option<String>| text?.parse().ok();
        let advisory = Advisory {
            cves: if is_distribution { cves(&json) } else { Vec::new() },
            title: title([&json.summary, &json.details].into_iter().flatten().map(String::as_str)),
            published: time(json.published),
            id: json.id,
            aliases: json.aliases,
        };

        let ratings = entries.iter().map(|entry| &entry.affected.rating);
        let rating =
            if shared.cvss.is_some() { shared } else { shared.or(&Rating::worst(ratings)) };
        Ok(Self::new(advisory, time(json.modified), entries, rating))
    }
}

pub fn is_cve(id: &str) -> bool {
    id.starts_with("CVE-")
}

pub fn is_malware(id: &str) -> bool {
    id.starts_with("MAL-")
}

fn entries(json: &osv::Record<'_>, database: &dyn Database, shared: &Rating) -> Vec<Entry> {
    let mut entries = Vec::new();
    for item in &json.affected {
        let rating = Rating::read(&item.ecosystem_specific, &item.severity).or(shared);
        for mut entry in database.entries(json, item) {
            entry.affected.rating = entry.affected.rating.or(&rating);
            entries.push(entry);
        }
    }
    entries
}

/// Distributions have named their CVEs in each of these places over the years.
fn cves(json: &osv::Record<'_>) -> Vec<String> {
    if let Some(start) = json.id.find("CVE-") {
        return vec![json.id[start..].to_owned()];
    }
    let cves = |ids: &Vec<String>| ids.iter().filter(|id| is_cve(id)).cloned().collect();
    let lists = [&json.upstream, &json.aliases, &json.related].into_iter().map(cves);
    lists.into_iter().find(|cves: &Vec<_>| !cves.is_empty()).unwrap_or_default()
}

/// Returns the first line of these texts that is not blank, cut to a title's length.
pub fn title<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let line = texts.into_iter().flat_map(str::lines).map(str::trim).find(|line| !line.is_empty());
    shortened(line.unwrap_or_default(), MAX_TITLE_CHARS)
}
