//! Finds the SBOM in the output of `docker buildx imagetools inspect`.
//!
//! The SBOM is under the key `SPDX`, which for a multi-platform image is under the platform. The
//! `AdditionalSPDXs` beside it describe build stages, which are not in the image.

use std::fmt;

use itertools::Itertools;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Error;
use crate::image::Platform;

/// No image is built for more platforms than this.
const MAX_FIELDS: usize = 64;

/// A visitor that collects up to `MAX_FIELDS` fields of an object, with their values unparsed.
struct FirstFields;

pub fn sbom<'a>(text: &'a str, wanted: Option<&Platform>) -> Result<Option<&'a str>, Error> {
    let text = field(text, "SBOM").unwrap_or(text);
    let is_linux = |(key, _): &(String, _)| key.starts_with("linux/");
    let by_platform = fields(text).into_iter().filter(is_linux);
    let by_platform: Vec<(Platform, _)> =
        by_platform.filter_map(|(key, value)| Some((key.parse().ok()?, value))).collect();
    let machine = wanted.cloned().unwrap_or_else(Platform::host);
    let fitting = by_platform.iter().filter_map(|(it, text)| Some((machine.distance(it)?, *text)));
    let text = match (fitting.min_by_key(|&(distance, _)| distance), &by_platform[..]) {
        (Some((_, text)), _) => text,
        (None, []) => text,
        (None, [(_, only)]) if wanted.is_none() => only,
        (None, all) => {
            let available = all.iter().map(|(platform, _)| platform).join(", ");
            return Err(Error::NoSuchPlatform { wanted: machine.to_string(), available });
        }
    };
    Ok(field(text, "SPDX"))
}

fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    fields(object).into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| it)
}

fn fields(object: &str) -> Vec<(String, &str)> {
    serde_json::Deserializer::from_str(object).deserialize_map(FirstFields).unwrap_or_default()
}

impl<'a> Visitor<'a> for FirstFields {
    type Value = Vec<(String, &'a str)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    /// An object with more than `MAX_FIELDS` fields is left unfinished, which serde reports as an
    /// error.
    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| object.next_entry::<_, &RawValue>().transpose());
        entries.take(MAX_FIELDS).map_ok(|(key, value)| (key, value.get())).collect()
    }
}
