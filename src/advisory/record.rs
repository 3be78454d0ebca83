//! Reads an OSV record, and keeps what matching needs.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::Severity;
use super::range::{Event, Versions};
use super::rules::Dump;
use crate::text::without_bom;

const TITLE_CHARACTERS: usize = 100;

/// What a record says of the vulnerability.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advisory {
    pub id: String,
    pub aliases: Vec<String>,
    /// For a distribution's advisory, the CVEs that it is about. An update may bundle many.
    pub cves: Vec<String>,
    pub title: String,
}

/// What a record says of one package.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Affected {
    pub versions: Versions,
    /// The issuer's own rating.
    pub rating: Option<Severity>,
    pub cvss: Option<Cvss>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cvss {
    pub score: f64,
    pub vector: String,
}

pub struct Record {
    pub advisory: Advisory,
    pub modified: Option<Timestamp>,
    /// Empty if the record is withdrawn.
    pub packages: Vec<Entry>,
}

pub struct Entry {
    pub release: String,
    pub name: String,
    pub affected: Affected,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it follows version {0} of OSV's schema, and this layerprint reads version 1")]
    NewerSchema(String),
}

#[derive(Deserialize)]
struct Json {
    id: String,
    schema_version: Option<String>,
    modified: Option<String>,
    withdrawn: Option<String>,
    summary: Option<String>,
    details: Option<String>,
    #[serde(default, deserialize_with = "list")]
    aliases: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    upstream: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    related: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    severity: Vec<JsonSeverity>,
    #[serde(default, deserialize_with = "list")]
    affected: Vec<JsonAffected>,
    database_specific: Option<JsonRating>,
}

#[derive(Deserialize)]
struct JsonAffected {
    package: Option<JsonPackage>,
    #[serde(default, deserialize_with = "list")]
    ranges: Vec<JsonRange>,
    #[serde(default, deserialize_with = "list")]
    versions: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    severity: Vec<JsonSeverity>,
    ecosystem_specific: Option<JsonRating>,
}

#[derive(Deserialize)]
struct JsonPackage {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct JsonRange {
    r#type: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct JsonSeverity {
    score: String,
}

/// Where databases put their ratings. The schema leaves the types open.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonRating {
    severity: Value,
    urgency: Value,
    ubuntu_priority: Value,
}

/// The schema allows `null` for a list.
fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

impl Record {
    pub fn parse(json: &[u8], dump: &dyn Dump) -> Result<Self, Error> {
        let mut json: Json = serde_json::from_slice(without_bom(json))?;
        if let Some(version) = json.schema_version.take()
            && !matches!(version.split('.').next(), Some("0" | "1"))
        {
            return Err(Error::NewerSchema(version));
        }
        if json.withdrawn.is_some() {
            json.affected.clear();
        }
        let (rating, cvss) = (json.rating(dump), cvss(&json.severity));
        let entry = |affected: JsonAffected| affected.entry(dump, rating, cvss.as_ref());
        Ok(Self {
            modified: json.modified.as_ref().and_then(|time| time.parse().ok()),
            advisory: Advisory {
                cves: if dump.ecosystem().is_os() { json.cves() } else { Vec::new() },
                title: json.title(),
                id: json.id,
                aliases: json.aliases,
            },
            packages: json.affected.into_iter().filter_map(entry).collect(),
        })
    }
}

impl Json {
    fn rating(&self, dump: &dyn Dump) -> Option<Severity> {
        if self.id.starts_with("MAL-") {
            return Some(Severity::Critical);
        }
        // Red Hat's rebuilders rate in the summary: "Important: openssl security update".
        let summary = self.summary.as_deref().filter(|_| dump.ecosystem().is_os());
        rating(self.database_specific.as_ref(), &self.severity)
            .or_else(|| severity_named(summary?.split_once(':')?.0))
    }

    /// Distributions have named their CVEs in each of these places over the years.
    fn cves(&self) -> Vec<String> {
        if let Some(start) = self.id.find("CVE-") {
            return vec![self.id[start..].to_owned()];
        }
        let cves = |ids: &Vec<String>| ids.iter().filter(|id| is_cve(id)).cloned().collect();
        let lists = [&self.upstream, &self.aliases, &self.related].into_iter().map(cves);
        lists.into_iter().find(|cves: &Vec<_>| !cves.is_empty()).unwrap_or_default()
    }

    fn title(&self) -> String {
        let texts = [&self.summary, &self.details].into_iter().flatten();
        let line = texts.flat_map(|text| text.lines()).map(str::trim).find(|line| !line.is_empty());
        let line = line.unwrap_or_default();
        match line.char_indices().nth(TITLE_CHARACTERS) {
            Some((end, _)) => format!("{}...", line[..end].trim_end()),
            None => line.to_owned(),
        }
    }
}

impl JsonAffected {
    fn entry(
        self,
        dump: &dyn Dump,
        shared_rating: Option<Severity>,
        shared_cvss: Option<&Cvss>,
    ) -> Option<Entry> {
        let package = self.package?;
        let (name, suffix) = package.ecosystem.split_once(':').unwrap_or((&package.ecosystem, ""));
        let release = dump.release_named(suffix).filter(|_| name == dump.name())?;
        let ranges = self.ranges.into_iter().filter(|range| range.r#type != "GIT");
        let ranges: Vec<_> = ranges.map(|range| range.events).collect();
        // A distribution's lists only spell out its ranges, and are most of its dump.
        let redundant = dump.ecosystem().is_os() && !ranges.is_empty();
        let listed = if redundant { String::new() } else { self.versions.join("\n") };
        let affected = Affected {
            versions: Versions { ranges, listed },
            rating: rating(self.ecosystem_specific.as_ref(), &self.severity).or(shared_rating),
            cvss: cvss(&self.severity).or_else(|| shared_cvss.cloned()),
        };
        Some(Entry { release, name: package.name, affected })
    }
}

pub fn is_cve(id: &str) -> bool {
    id.starts_with("CVE-")
}

fn rating(specific: Option<&JsonRating>, severities: &[JsonSeverity]) -> Option<Severity> {
    let fields =
        specific.into_iter().flat_map(|it| [&it.severity, &it.urgency, &it.ubuntu_priority]);
    let scores = severities.iter().map(|severity| severity.score.as_str());
    fields.filter_map(Value::as_str).chain(scores).find_map(severity_named)
}

fn severity_named(word: &str) -> Option<Severity> {
    match word.trim_end_matches('*').to_lowercase().as_str() {
        "critical" => Some(Severity::Critical),
        "high" | "important" => Some(Severity::High),
        "medium" | "moderate" => Some(Severity::Medium),
        "low" | "negligible" | "unimportant" => Some(Severity::Low),
        _ => None,
    }
}

/// The highest score, with those of the obsolete version 2 as a last resort.
fn cvss(severities: &[JsonSeverity]) -> Option<Cvss> {
    let scored = severities.iter().filter_map(|severity| {
        let score = severity.score.parse::<cvss::Cvss>().ok()?.score();
        Some(Cvss { score, vector: severity.score.clone() })
    });
    let is_recent = |cvss: &Cvss| cvss.vector.starts_with("CVSS:");
    scored.max_by(|a, b| is_recent(a).cmp(&is_recent(b)).then(a.score.total_cmp(&b.score)))
}
