//! When the support of distributions and runtimes ends, according to endoflife.date.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::catalogue::Format;
use super::triage::Malformed;

pub(super) const SUPPORT_DATES: Format<SupportDates> = Format {
    name: "End of life",
    file: "products.json",
    prefixes: &["products.", "full."],
    public_address: "https://endoflife.date/api/v1/products/full",
    parse: SupportDates::parse,
    write: SupportDates::to_json,
};

/// The release cycles of each product, keyed by endoflife.date's name for it.
#[derive(Debug, Default, PartialEq)]
pub struct SupportDates(pub BTreeMap<String, Vec<Cycle>>);

/// One release cycle, as endoflife.date's API writes it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cycle {
    /// Every version in the cycle starts with this, such as `3.12`.
    pub name: String,
    /// Security support ends on this day.
    pub eol_from: Option<Date>,
    /// This decides if there is no date.
    pub is_eol: Option<bool>,
    /// Extended support ends on this day.
    pub eoes_from: Option<Date>,
}

#[derive(Serialize, Deserialize)]
struct Response {
    result: Vec<Product>,
}

#[derive(Serialize, Deserialize)]
struct Product {
    name: String,
    releases: Vec<Cycle>,
}

/// An installed version of one of endoflife.date's products.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProductVersion {
    pub product: &'static str,
    pub version: String,
    /// Whether extended support is free, or the image subscribes to it.
    pub is_extended: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Unknown,
    Ongoing,
    /// Support ended on this day, if that is known.
    Ended(Option<Date>),
}

/// The built-in dates, and those of the feed, which replace them cycle by cycle.
pub(super) struct Calendar {
    pub built_in: &'static SupportDates,
    pub renewed: Option<Arc<SupportDates>>,
    /// This says why the feed's dates could not be read.
    pub error: Option<String>,
}

impl SupportDates {
    fn parse(text: &str) -> Result<Self, Malformed> {
        let Response { result } = serde_json::from_str(text)
            .map_err(|error| Malformed(format!("it is not endoflife.date's list: {error}")))?;
        Ok(Self(result.into_iter().map(|it| (it.name, it.releases)).collect()))
    }

    pub(super) fn to_json(&self) -> String {
        let product = |(name, releases): (&String, &Vec<_>)| Product {
            name: name.clone(),
            releases: releases.clone(),
        };
        serde_json::json!(Response { result: self.0.iter().map(product).collect() }).to_string()
    }

    fn cycles_of(&self, installed: &ProductVersion) -> impl Iterator<Item = &Cycle> {
        self.0.get(installed.product).into_iter().flatten().filter(|cycle| {
            let rest = installed.version.strip_prefix(&cycle.name);
            rest.is_some_and(|rest| !rest.starts_with(|it: char| it.is_ascii_digit()))
        })
    }
}

impl Calendar {
    pub fn support(&self, installed: &ProductVersion) -> Support {
        let sources = std::iter::once(self.built_in).chain(self.renewed.as_deref());
        // The last of the longest names wins, which is the feed's.
        let cycle = sources.flat_map(|it| it.cycles_of(installed)).max_by_key(|it| it.name.len());
        let Some(cycle) = cycle else { return Support::Unknown };
        match cycle.eoes_from.filter(|_| installed.is_extended).or(cycle.eol_from) {
            Some(end) => Support::until(end),
            None if cycle.is_eol == Some(true) => Support::Ended(None),
            None => Support::Ongoing,
        }
    }
}

impl Support {
    /// `end` is the first day without support.
    pub(super) fn until(end: Date) -> Self {
        let is_past = end <= Timestamp::now().to_zoned(TimeZone::UTC).date();
        if is_past { Self::Ended(Some(end)) } else { Self::Ongoing }
    }

    /// Says that `software` is past its end of life, if it is.
    pub(super) fn gap(self, software: impl fmt::Display) -> Option<String> {
        let Self::Ended(end) = self else { return None };
        let when = end.map_or("has ended".into(), |end| format!("ended on {end}"));
        Some(format!("{software} is past its end of life: support {when}"))
    }
}
