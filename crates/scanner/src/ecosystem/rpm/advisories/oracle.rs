//! Oracle Linux's errata, which it publishes as OVAL.
//!
//! A criterion's comment says in fixed words what its test does, so the tests are not read.

use itertools::Itertools;
use serde::Deserialize;

use super::packed::unpacked;
use super::streams::STREAMS;
use super::without_zero_epoch;
use super::xml::for_each_element;
use crate::advisory::publisher::{Error, Index, Publisher, Update};
use crate::advisory::range::Versions;
use crate::advisory::rating::{Cvss, Rating, severity_named};
use crate::advisory::record::{Advisory, Record, title};
use crate::advisory::rules::{Affected, Entry};
use crate::advisory::triage::parse_time;
use crate::ecosystem::advisories::distribution::Variants;
use crate::ecosystem::advisories::qualifier;

const FILE: &str = "com.oracle.elsa-all.xml.bz2";
/// Fixes may differ between these. A package of another architecture runs on either.
const ARCHITECTURES: [&str; 2] = ["x86_64", "aarch64"];
/// A build with one of these words in its version has errata of its own.
const FLAVOURS: [&str; 2] = ["ksplice", "_fips"];

/// A package's variant is its architecture, a space, and its module stream.
pub const VARIANTS: Variants = Variants {
    of_package: |package| {
        let architecture = qualifier(package, "arch").unwrap_or_default();
        Some(format!("{architecture} {}", (STREAMS.of_package)(package).unwrap_or_default()))
    },
    of_record: |_, _| Vec::new(),
    concerns,
};

pub struct Oracle;

#[derive(Deserialize)]
struct Definition {
    metadata: Metadata,
    criteria: Option<Criteria>,
}

#[derive(Deserialize)]
struct Metadata {
    title: String,
    advisory: Erratum,
}

#[derive(Deserialize)]
struct Erratum {
    #[serde(default)]
    severity: String,
    issued: Option<Issued>,
    #[serde(default)]
    cve: Vec<Cve>,
}

#[derive(Deserialize)]
struct Issued {
    #[serde(rename = "@date")]
    date: String,
}

#[derive(Deserialize)]
struct Cve {
    #[serde(rename = "$text")]
    id: String,
    #[serde(rename = "@impact", default)]
    impact: String,
    /// This is a score, a slash and a vector.
    #[serde(rename = "@cvss3", default)]
    cvss3: String,
}

#[derive(Deserialize)]
struct Criteria {
    #[serde(rename = "@operator", default)]
    operator: String,
    #[serde(rename = "$value", default)]
    children: Vec<Child>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Child {
    Criteria(Criteria),
    Criterion {
        #[serde(rename = "@comment", default)]
        comment: String,
    },
}

/// What must hold, besides its version, for a package to be affected.
#[derive(Clone, Copy, Default)]
struct Conditions<'a> {
    release: Option<&'a str>,
    architecture: Option<&'a str>,
    stream: Option<&'a str>,
}

impl Publisher for Oracle {
    fn public_address(&self, _: &str, _: &str) -> String {
        "https://linux.oracle.com/security/oval".into()
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        update.rebuild_if_changed(FILE, stored, |bytes, indexer| {
            for_each_element(unpacked(FILE, bytes)?, "definition", |it: Result<Definition, _>| {
                Ok(indexer.add("a definition", it.map(Definition::into_record))?)
            })
        })
    }
}

impl Definition {
    fn into_record(self) -> Record {
        let Metadata { title: heading, advisory: Erratum { severity, issued, cve } } =
            self.metadata;
        let (id, summary) = heading.split_once(':').unwrap_or((&heading, ""));
        let rating = Rating { stated: severity_named(&severity), cvss: None };
        let mut entries = Vec::new();
        self.criteria.inspect(|criteria| criteria.collect(Conditions::default(), &mut entries));
        // The erratum's severity is that of its worst CVE, so it rates only a single one.
        let rate = |it: &Cve| Rating {
            stated: severity_named(&it.impact).or(rating.stated.filter(|_| cve.len() == 1)),
            cvss: Cvss::highest(it.cvss3.split_once('/').map(|(_, vector)| vector)),
        };
        for entry in &mut entries {
            entry.affected.rating = if let [only] = &cve[..] { rate(only) } else { rating.clone() };
        }
        let published = issued.and_then(|it| parse_time(&it.date).ok());
        let advisory = Advisory {
            id: id.trim().into(),
            aliases: Vec::new(),
            cves: cve.iter().map(|it| it.id.trim().into()).collect(),
            title: title([summary]),
            published,
        };
        let ratings = advisory.cves.iter().cloned().zip(cve.iter().map(rate));
        let cve_ratings = ratings.filter(|(_, rating)| rating.severity().is_some()).collect();
        Record { advisory, modified: published, entries, cve_ratings }
    }
}

impl Criteria {
    fn collect<'a>(&'a self, mut conditions: Conditions<'a>, entries: &mut Vec<Entry>) {
        let comments = || {
            self.children.iter().filter_map(|child| match child {
                Child::Criterion { comment } => Some(comment.as_str()),
                Child::Criteria(_) => None,
            })
        };
        for comment in comments().filter(|_| self.operator != "OR") {
            let within = |start, end| comment.strip_prefix(start)?.strip_suffix(end);
            let Conditions { release, architecture, stream } = &mut conditions;
            *release = within("Oracle Linux ", " is installed").or(*release);
            *architecture = within("Oracle Linux arch is ", "").or(*architecture);
            *stream = within("Module ", " is enabled").or(*stream);
        }
        let Conditions { release, architecture, stream } = conditions;
        let fixes = comments().filter_map(|comment| comment.split_once(" is earlier than "));
        for ((name, fix), release) in fixes.zip(release.into_iter().cycle()) {
            let mut entry = Entry::new(name, Versions::between("0", without_zero_epoch(fix)));
            entry.line = release.into();
            entry.affected.variants = architecture.into_iter().chain(stream).map_into().collect();
            entries.push(entry);
        }
        for child in &self.children {
            if let Child::Criteria(criteria) = child {
                criteria.collect(conditions, entries);
            }
        }
    }
}

fn concerns(variant: Option<&str>, version: &str, affected: &Affected) -> bool {
    let (architecture, stream) = variant.and_then(|it| it.split_once(' ')).unwrap_or_default();
    let mut stated = affected.variants.iter().filter(|it| !it.contains(':'));
    let flavour = |version: &str| FLAVOURS.map(|word| version.contains(word));
    (!ARCHITECTURES.contains(&architecture) || stated.all(|it| it == architecture))
        && affected.versions.fixes().all(|fix| flavour(fix) == flavour(version))
        && (STREAMS.concerns)(Some(stream).filter(|it| !it.is_empty()), version, affected)
}
