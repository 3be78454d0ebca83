//! A source of advisories and its indexes on disk.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;

use super::{Assessment, Summary};
use crate::package::Os;
use crate::sbom::Package;

pub const DEFAULT_MAX_AGE: Duration = Duration::from_hours(14 * 24);

#[derive(Debug, Clone)]
pub struct Source(PathBuf);

impl FromStr for Source {
    type Err = std::io::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.into()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DumpStatus {
    pub ecosystem: &'static str,
    pub advisories: Option<u64>,
    pub updated: Option<Timestamp>,
    pub stale: bool,
    pub error: Option<String>,
}

pub struct Feed(Source);

impl Feed {
    pub fn new(source: Source, _cache: &Path, _max_age: Duration) -> Self {
        Self(source)
    }

    pub fn fetch_for(&self, _os: Option<&Os>, _packages: &[Package]) {}

    pub fn refresh(&self) {}

    pub fn id(&self) -> String {
        self.0.0.display().to_string()
    }

    pub fn status(&self) -> Vec<DumpStatus> {
        Vec::new()
    }

    pub fn assess(&self, _os: Option<&Os>, _packages: &[Package]) -> Assessment {
        Assessment { summary: Summary::unknown("matching is not built yet"), findings: Vec::new() }
    }
}
