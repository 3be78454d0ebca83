//! One update in a yum repository's updateinfo.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Timestamp;
use regex_lite::Regex;
use serde::Deserialize;

use super::streams::is_in_series;
use super::without_zero_epoch;
use crate::advisory::range::Versions;
use crate::advisory::rating::{Rating, severity_named};
use crate::advisory::record::{Advisory, Record, title};
use crate::advisory::rules::Entry;
use crate::advisory::triage::parse_time;

static CVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bCVE-\d{4}-\d{4,}"));
/// This matches an id of Amazon's, such as `ALAS2-2023-2001` or `ALAS2PHP8.1-2023-001`, and
/// captures the topic of an extra repository and the number.
static AMAZON_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ALAS(?:2023|2)?(.*)(-\d{4}-\d+)$"));

#[derive(Deserialize)]
pub struct Notice {
    #[serde(rename = "@type", default)]
    kind: String,
    id: String,
    #[serde(default)]
    title: String,
    issued: Option<Dated>,
    updated: Option<Dated>,
    #[serde(default)]
    severity: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    references: References,
    #[serde(default)]
    pkglist: Collections,
}

#[derive(Deserialize)]
struct Dated {
    #[serde(rename = "@date", default)]
    date: String,
}

#[derive(Default, Deserialize)]
struct References {
    #[serde(default)]
    reference: Vec<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "@id", default)]
    id: String,
    #[serde(rename = "@title", default)]
    title: String,
}

#[derive(Default, Deserialize)]
struct Collections {
    #[serde(default)]
    collection: Vec<Collection>,
}

#[derive(Deserialize)]
struct Collection {
    #[serde(default)]
    package: Vec<Build>,
}

#[derive(Deserialize)]
struct Build {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@epoch")]
    epoch: Option<String>,
    #[serde(rename = "@version")]
    version: String,
    #[serde(rename = "@release")]
    release: String,
    #[serde(rename = "@arch", default)]
    architecture: String,
}

impl Notice {
    /// An update that fixes no vulnerability gives a record without entries.
    pub fn into_record(self, line: &str) -> Record {
        let cves = self.cves();
        let rating = Rating { stated: severity_named(&self.severity), cvss: None };
        let amazon_id = AMAZON_ID.captures(&self.id).map(|it| it.extract::<2>().1);
        let entry = |build: &Build| {
            let topic = amazon_id.map_or("", |[topic, _]| topic);
            let mut entry = Entry::new(&build.name, build.affected_versions(topic));
            (entry.line, entry.affected.rating) = (line.into(), rating.clone());
            // Amazon's pages and other scanners leave the release out of the id.
            let short_id = amazon_id.map(|[topic, number]| format!("ALAS{topic}{number}"));
            entry.affected.updates.extend(short_id);
            entry
        };
        let builds = self.pkglist.collection.iter().flat_map(|it| &it.package);
        let is_security = self.kind == "security" || !cves.is_empty();
        let builds = builds.filter(|it| is_security && it.architecture != "src");
        let entries = builds.map(entry).collect();
        let [published, updated] = [&self.issued, &self.updated].map(|it| it.as_ref()?.time());
        let title = title([&*self.title]);
        let advisory = Advisory { id: self.id, aliases: Vec::new(), cves, title, published };
        Record::new(advisory, updated.max(published), entries, rating)
    }

    /// Fedora names CVEs only in free text, where a description may also mention others. So that
    /// is read only for a security update whose references name none.
    fn cves(&self) -> Vec<String> {
        let named = |text| CVE.find_iter(text).map(|it| it.as_str().to_owned());
        let references = &self.references.reference;
        let mut cves = references.iter().flat_map(|it| named(&it.id)).collect_vec();
        if cves.is_empty() {
            let titles = references.iter().map(|it| &it.title).filter(|it| it.starts_with("CVE-"));
            let description = (self.kind == "security").then_some(&self.description);
            cves.extend(titles.chain(description).flat_map(|text| named(text)));
        }
        cves.into_iter().sorted().dedup().collect()
    }
}

impl Dated {
    fn time(&self) -> Option<Timestamp> {
        let seconds = || Timestamp::from_second(self.date.parse().ok()?).ok();
        parse_time(self.date.trim_end_matches(" UTC")).ok().or_else(seconds)
    }
}

impl Build {
    /// A topic such as `PHP8.1` is one series of a package, and says nothing of earlier ones.
    fn affected_versions(&self, topic: &str) -> Versions {
        let Self { version, release, .. } = self;
        let epoch = self.epoch.as_deref().unwrap_or("0");
        let start = match topic.trim_start_matches(|it: char| !it.is_ascii_digit()) {
            "" => "0".into(),
            series if is_in_series(series, version) => format!("{epoch}:{series}"),
            _ => format!("{epoch}:{}", version.split('.').next().unwrap_or(version)),
        };
        Versions::between(&start, without_zero_epoch(&format!("{epoch}:{version}-{release}")))
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
