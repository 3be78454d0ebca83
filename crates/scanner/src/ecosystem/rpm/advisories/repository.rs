//! Finds and reads the updateinfo of yum repositories, in which Amazon Linux and Fedora publish.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::packed::unpacked;
use super::updateinfo::Notice;
use super::xml::for_each_element;
use crate::advisory::publisher::{Edition, Error, Index, Location, Publisher, Update};

const METADATA: &str = "repodata/repomd.xml";
/// Amazon Linux 2 lists its further repositories in this file.
const EXTRAS: &str = "extras-catalog.json";

pub struct AmazonLinux;
pub struct Fedora;

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "@type")]
    kind: String,
    location: Href,
    checksum: Option<Text>,
    timestamp: Option<f64>,
}

#[derive(Deserialize)]
struct Href {
    #[serde(rename = "@href")]
    href: String,
}

#[derive(Deserialize)]
struct Text {
    #[serde(rename = "$text", default)]
    text: String,
}

#[derive(Deserialize)]
struct Extras {
    topics: Vec<Topic>,
}

#[derive(Deserialize)]
struct Topic {
    #[serde(rename = "n")]
    name: String,
}

impl Publisher for AmazonLinux {
    fn releases(&self) -> Vec<String> {
        vec!["2".into(), "2023".into()]
    }

    fn public_address(&self, _: &str, release: &str) -> String {
        let prefix = if release == "2" { "" } else { "al" };
        format!("https://cdn.amazonlinux.com/{prefix}{release}")
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        // Amazon's server names the current snapshot of a repository, and a copy is one.
        let repository = |copy: &str, public: &str| {
            if update.is_public {
                snapshot(&update.location.join(public)?)
            } else {
                update.location.join(copy)
            }
        };
        let has_extras = update.release == "2";
        let core = if has_extras { "core/latest/x86_64" } else { "core/mirrors/latest/x86_64" };
        let mut all = vec![updateinfo(repository("", core)?)?];
        for topic in if has_extras { topics(&update.location)? } else { Vec::new() } {
            let folder = format!("extras/{}", topic.name);
            match repository(&folder, &format!("{folder}/latest/x86_64")).and_then(updateinfo) {
                Err(error) if error.may_be_absence() => {}
                found => all.push(found?),
            }
        }
        read(update, stored, &all.into_iter().flatten().collect_vec())
    }
}

impl Publisher for Fedora {
    /// Two releases appear each year, so this reaches decades ahead.
    fn releases(&self) -> Vec<String> {
        (30..100).map(|release| release.to_string()).collect()
    }

    fn public_address(&self, _: &str, release: &str) -> String {
        format!("https://dl.fedoraproject.org/pub/fedora/linux/updates/{release}/Everything/x86_64")
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        read(update, stored, updateinfo(update.location.clone())?.as_slice())
    }
}

fn snapshot(repository: &Location) -> Result<Location, Error> {
    repository.follow(repository.text("mirror.list")?.split_whitespace().next().unwrap_or_default())
}

fn topics(release: &Location) -> Result<Vec<Topic>, Error> {
    match release.text(EXTRAS) {
        Err(error) if error.may_be_absence() => Ok(Vec::new()),
        text => serde_json::from_str(&text?)
            .map(|extras: Extras| extras.topics)
            .map_err(|error| Error::invalid(format!("{EXTRAS} is malformed: {error}"))),
    }
}

/// Returns `None` if the repository has had no update yet.
fn updateinfo(repository: Location) -> Result<Option<(Location, Data)>, Error> {
    let mut found = None;
    for_each_element(repository.open(METADATA)?, "data", |data: Result<Data, _>| {
        let data = data.map_err(|it| Error::invalid(format!("{METADATA} is malformed: {it}")))?;
        found = found.take().or((data.kind == "updateinfo").then_some(data));
        Ok(())
    })?;
    Ok(found.map(|data| (repository, data)))
}

/// Builds one index from these files, unless their checksums are those of the stored one.
fn read(
    update: &Update<'_>,
    stored: Option<Index>,
    files: &[(Location, Data)],
) -> Result<Index, Error> {
    let mut hash = Sha256::new();
    for (_, Data { location, checksum, timestamp, .. }) in files {
        let checksum = checksum.as_ref().map(|it| &it.text);
        hash.update(format!("{} {checksum:?} {timestamp:?}", location.href));
    }
    let edition = Edition { tag: Some(hex::encode(hash.finalize())), ..Edition::default() };
    if let Some(stored) = stored.filter(|it| it.about.edition.tag == edition.tag) {
        return Ok(stored);
    }
    let seconds = files.iter().filter_map(|(_, data)| data.timestamp).reduce(f64::max);
    let written = seconds.and_then(|it| jiff::SignedDuration::try_from_secs_f64(it).ok());
    let written = written.and_then(|it| Timestamp::from_duration(it).ok());
    let mut indexer = update.create(Edition { written, ..edition })?;
    for (repository, Data { location: Href { href }, .. }) in files {
        // The metadata names the file, so without it the repository is damaged and not absent.
        let bytes = repository.open(href).map_err(|error| {
            if error.may_be_absence() {
                Error::invalid(format!("{href} is missing"))
            } else {
                error
            }
        })?;
        for_each_element(unpacked(href, bytes)?, "update", |notice: Result<Notice, _>| {
            Ok(indexer.add("an update", notice.map(|it| it.into_record(update.release)))?)
        })?;
    }
    Ok(indexer.finish()?)
}
