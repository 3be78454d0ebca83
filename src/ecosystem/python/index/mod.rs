//! Listings from a Python package index. A wheel's zip directory has every file's size and
//! CRC-32, so a release is learned from the last bytes of its wheels.

mod bulk;
mod ranged;
mod requirements;
mod simple;
mod wheel;

use std::collections::BTreeMap;

use pep440_rs::Version;

pub use requirements::Requirement;
pub use simple::Index;
pub use wheel::Wheel;

use crate::ecosystem::RECOGNITION;
use crate::fingerprint::Listing;
use crate::inventory::{Ecosystem, Release};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} is not a requirement such as requests, requests==2.32.3 or 'requests>=2.30,<3'")]
    Requirement(String),
    #[error(transparent)]
    File(#[from] crate::fingerprint::learn::listings::Error),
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

/// One release on the index.
#[derive(Debug)]
pub struct Candidate {
    pub release: Release,
    wheels: Vec<Wheel>,
}

impl Index {
    /// The releases that satisfy `requirement`, newest first. As with pip, pre-releases count
    /// only if nothing else does, and yanked ones only if they are pinned.
    pub fn releases(&self, requirement: &Requirement) -> Result<Vec<Candidate>, Error> {
        let mut by_version = BTreeMap::<Version, Vec<Wheel>>::new();
        for link in self.links(&requirement.name)? {
            if let Some(wheel) = Wheel::for_linux(link.url)
                && requirement.versions.contains(&wheel.version)
                && (!link.yanked || requirement.is_pinned())
            {
                by_version.entry(wheel.version.clone()).or_default().push(wheel);
            }
        }
        if by_version.keys().any(|version| !version.any_prerelease()) {
            by_version.retain(|version, _| !version.any_prerelease());
        }
        if by_version.is_empty() {
            return Err(Error::NoWheel(requirement.to_string()));
        }
        let candidate = |(version, wheels): (Version, _)| Candidate {
            release: Release::new(Ecosystem::Pypi, &requirement.name, Some(version.to_string())),
            wheels,
        };
        Ok(by_version.into_iter().rev().map(candidate).collect())
    }

    /// One listing for all of the release's builds, or for its first if wheels only come whole.
    pub fn listing(&self, candidate: &Candidate) -> Result<Listing, Error> {
        let mut files = Vec::new();
        for wheel in &candidate.wheels {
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
        Ok(Listing::new(RECOGNITION, candidate.release.clone(), files))
    }
}
