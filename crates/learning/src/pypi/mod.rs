//! Listings from a Python package index. A wheel's zip directory has every file's size and
//! CRC-32, so a release is learned from the last bytes of its wheels.

mod bulk;
mod ranged;
mod requirements;
mod simple;
mod unconfirmed;
mod wheel;

use std::collections::BTreeMap;

use layerprint_scanner::ecosystem::rulebook;
use layerprint_scanner::fingerprint::Listing;
use layerprint_scanner::inventory::{Ecosystem, Release};
use pep440_rs::Version;

pub use bulk::WantedReleases;
pub use requirements::Requirement;
pub use simple::Index;
pub use unconfirmed::UnconfirmedPackage;
pub use wheel::Wheel;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} is not a requirement such as requests, requests==2.32.3 or 'requests>=2.30,<3'")]
    Requirement(String),
    #[error(transparent)]
    File(#[from] crate::learn::listings::Error),
    #[error("{}, line {line}: {cause}", path.display())]
    Line { path: std::path::PathBuf, line: usize, cause: Box<Self> },
    #[error("requirements files include each other without end")]
    IncludeLoop,
    #[error("the index has no project {0}")]
    NoProject(String),
    #[error("the index has no Linux wheel for {0}")]
    NoWheel(String),
    #[error("could not get {what} from the index: {cause}")]
    Fetch { what: String, cause: String },
}

impl Error {
    /// Whether the index answered, and lacks what was asked for.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::NoProject(_) | Self::NoWheel(_))
    }
}

/// One release on the index.
#[derive(Debug)]
pub struct IndexRelease {
    pub release: Release,
    version: Version,
    is_yanked: bool,
    wheels: Vec<Wheel>,
}

impl Index {
    /// Returns the project's releases that have a wheel for Linux, newest first.
    fn releases(&self, project: &str) -> Result<Vec<IndexRelease>, Error> {
        let mut by_version = BTreeMap::new();
        for link in self.links(project)? {
            let Some(wheel) = Wheel::for_linux(link.url) else { continue };
            let indexed = by_version.entry(wheel.version.clone()).or_insert_with(|| IndexRelease {
                release: Release::new(Ecosystem::Pypi, project, Some(wheel.version.to_string())),
                version: wheel.version.clone(),
                is_yanked: true,
                wheels: Vec::new(),
            });
            indexed.is_yanked &= link.yanked;
            indexed.wheels.push(wheel);
        }
        Ok(by_version.into_values().rev().collect())
    }

    /// Merges all of the release's wheels into one listing. Only the first wheel is read if the
    /// server does not support range requests.
    fn listing(&self, indexed: &IndexRelease) -> Result<Listing, Error> {
        let mut files = Vec::new();
        for wheel in &indexed.wheels {
            let failed = |cause| Error::Fetch { what: wheel.file_name.clone(), cause };
            let mut remote = ranged::RemoteFile::open(self, &wheel.url)
                .map_err(|error| failed(error.to_string()))?;
            files.extend(
                wheel::installed_files(&mut remote).map_err(|error| failed(error.to_string()))?,
            );
            if !remote.is_ranged() {
                break;
            }
        }
        Ok(Listing::new(rulebook(), indexed.release.clone(), files))
    }
}
