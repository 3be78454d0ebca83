//! The manifest of a built feed, which lists its files and credits their sources.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::advisory::index::LineActivity;
use crate::advisory::source::Error;

pub const MANIFEST_FILE: &str = "layerprint-feed.json";
/// This version covers the manifest, and the tables and encodings of [`crate::advisory::index`].
pub(super) const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format: u32,
    pub built: Timestamp,
    pub sources: Vec<Credit>,
    /// These sources were left out, because their licences forbid passing them on.
    pub left_out: Vec<Credit>,
    pub parts: Vec<Part>,
    /// These are KEV, EPSS and the dates of end of life, each as gzipped text.
    pub attachments: BTreeMap<String, File>,
}

/// Whose data a source is, and on which terms it is given.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Credit {
    pub name: String,
    /// This is an SPDX expression, or `NOASSERTION` where none is known.
    pub license: String,
    pub credit: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub sha256: String,
    pub size: u64,
}

/// The index of one release. Its dates are kept here, so that its file changes only with its rows.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    pub database: String,
    /// This is empty for the part that answers for every release without one of its own.
    pub release: String,
    pub file: File,
    pub unpacked_size: u64,
    /// This field and the following ones are those of the archive that the part was cut from.
    pub advisories: u64,
    pub skipped: Option<(u64, String)>,
    pub updated: Timestamp,
    pub published: Option<Timestamp>,
    pub lines: BTreeMap<String, LineActivity>,
}

impl Credit {
    /// A built feed is a changed copy, which Creative Commons' ND licences forbid sharing.
    pub fn may_be_passed_on(&self) -> bool {
        !self.license.contains("-ND-")
    }
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damaged = |error| Error::Damaged(format!("{MANIFEST_FILE} is malformed: {error}"));
        match serde_json::from_str(text).map_err(damaged)? {
            Versioned { format: FORMAT } => serde_json::from_str(text).map_err(damaged),
            Versioned { format } => Err(Error::Manifest(format!(
                "the built feed has format {format}, and this layerprint reads format {FORMAT}"
            ))),
        }
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.parts.iter().map(|part| &part.file).chain(self.attachments.values())
    }

    pub(in crate::advisory) fn releases_of(&self, database: &str) -> Vec<String> {
        let own = self.parts.iter().filter(|part| part.database == database);
        own.map(|part| part.release.clone()).collect()
    }
}
