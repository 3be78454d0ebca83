//! An OSV record as it is published.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::range::{Event, Versions};

#[derive(Deserialize)]
pub struct Record<'a> {
    pub id: String,
    pub schema_version: Option<String>,
    pub modified: Option<String>,
    pub published: Option<String>,
    pub withdrawn: Option<String>,
    pub summary: Option<String>,
    pub details: Option<String>,
    #[serde(default, deserialize_with = "list")]
    pub aliases: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub upstream: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub related: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub severity: Vec<Score>,
    #[serde(default, borrow, deserialize_with = "list")]
    pub affected: Vec<Item<'a>>,
    #[serde(default, borrow)]
    pub database_specific: Specific<'a>,
}

/// One item of a record's `affected`.
#[derive(Deserialize)]
pub struct Item<'a> {
    package: Option<Package>,
    #[serde(default, borrow, deserialize_with = "list")]
    pub ranges: Vec<Range<'a>>,
    #[serde(default, deserialize_with = "list")]
    pub versions: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub severity: Vec<Score>,
    #[serde(default, borrow)]
    pub ecosystem_specific: Specific<'a>,
    #[serde(default, borrow)]
    pub database_specific: Specific<'a>,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: String,
    purl: Option<String>,
}

#[derive(Deserialize)]
pub struct Range<'a> {
    r#type: String,
    pub repo: Option<String>,
    pub events: Vec<Event>,
    #[serde(default, borrow)]
    pub database_specific: Specific<'a>,
}

#[derive(Deserialize)]
pub struct Score {
    pub score: String,
}

/// An object whose fields the schema leaves to each database.
#[derive(Default, Deserialize)]
pub struct Specific<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl Specific<'_> {
    /// Parses the object. Returns `None` if it is absent or has another shape.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }
}

impl Item<'_> {
    /// Returns the package's name and what follows the colon in its ecosystem, if the package
    /// belongs to `database`.
    pub fn package_in(&self, database: &str) -> Option<(&str, &str)> {
        let Package { ecosystem, name, .. } = self.package.as_ref()?;
        let (own, suffix) = ecosystem.split_once(':').unwrap_or((ecosystem, ""));
        (own == database).then_some((name, suffix))
    }

    /// Returns the processor architecture that the item is limited to, if its purl names one.
    pub fn architecture(&self) -> Option<&str> {
        let (_, qualifiers) = self.package.as_ref()?.purl.as_ref()?.split_once('?')?;
        qualifiers.split('&').find_map(|qualifier| qualifier.strip_prefix("arch="))
    }

    /// Returns the item's ranges of versions, without its ranges of Git commits.
    pub fn version_ranges(&self) -> Vec<Vec<Event>> {
        let ranges = self.ranges.iter().filter(|range| range.r#type != "GIT");
        ranges.map(|range| range.events.clone()).collect()
    }

    pub fn affected_versions(&self) -> Versions {
        Versions { ranges: self.version_ranges(), listed: self.versions.join("\n") }
    }
}

/// The schema allows `null` for a list.
fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}
