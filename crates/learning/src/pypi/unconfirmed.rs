//! Which releases to ask an index for, when an inventory is unsure of a Python package.

use std::fmt;

use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::inventory::{Ecosystem, Evidence, Package, Release};
use pep440_rs::Version;

use super::{IndexRelease, Requirement, WantedReleases};

/// Several releases are tried, because the version that code states may be out of date, or lack a
/// suffix such as `.post1`.
const MAX_RELEASES_FROM_HINT: usize = 3;
const MAX_WHEELS_PER_RELEASE: usize = 16;
/// Each wheel takes one request, and a few more if it has thousands of files.
const MAX_WHEELS_PER_PACKAGE: usize = 100;

/// A Python package in an image whose files have not yet confirmed which release it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnconfirmedPackage {
    /// The project's name is normalised.
    name: String,
    /// The likely version is the one that its code states, or else the one that its metadata
    /// claims.
    hint: Option<String>,
    /// The minor version of the Python that it is installed for.
    python: Option<u8>,
    pub evidence: Evidence,
    pub guessed: bool,
}

impl UnconfirmedPackage {
    /// Returns `None` if the package's files already confirm its release, or no index could have
    /// it.
    pub fn of(package: &Package) -> Option<Self> {
        // Native code that its record does not list may be all that tells two releases apart.
        let evidence =
            if package.modified_files.is_empty() { package.evidence } else { Evidence::Modified };
        let is_settled = match evidence {
            Evidence::Verified => true,
            // A vendored copy may have been rewritten.
            Evidence::Fingerprint => package.version.is_some() || package.parent.is_some(),
            _ => false,
        };
        if is_settled || package.ecosystem != Ecosystem::Pypi || package.owned_by_os {
            return None;
        }
        let name =
            Requirement::for_release(&Release::new(Ecosystem::Pypi, &package.name, None))?.name;
        let python =
            package.location.as_str().split('/').find_map(|folder| folder.strip_prefix("python3."));
        let python = python.and_then(|minor| minor.parse().ok());
        let Package { version, guessed, .. } = package;
        Some(Self { name, hint: version.clone(), python, evidence, guessed: *guessed })
    }

    /// Whether `model` has learned the release that `hint` names.
    pub fn is_known_to(&self, model: &Model) -> bool {
        model.knows(&Release::new(Ecosystem::Pypi, &self.name, self.hint.clone()))
    }

    pub fn without_hint(self) -> Self {
        Self { hint: None, ..self }
    }

    fn keep_compatible_wheels(&self, mut releases: Vec<IndexRelease>) -> Vec<IndexRelease> {
        let mut remaining = MAX_WHEELS_PER_PACKAGE;
        releases.retain_mut(|release| {
            release.wheels.retain(|wheel| self.python.is_none_or(|minor| wheel.runs_on(minor)));
            release.wheels.truncate(remaining.min(MAX_WHEELS_PER_RELEASE));
            remaining -= release.wheels.len();
            !release.wheels.is_empty()
        });
        releases
    }
}

impl WantedReleases for UnconfirmedPackage {
    fn project(&self) -> &str {
        &self.name
    }

    fn choose(&self, mut releases: Vec<IndexRelease>, newest: usize) -> Vec<IndexRelease> {
        let hint =
            self.hint.as_ref().and_then(|hint| hint.parse().ok()).map(Version::without_local);
        let end =
            hint.as_ref().map_or(0, |hint| releases.partition_point(|it| it.version >= *hint));
        let is_offered = end > 0
            && Some(releases[end - 1].version.only_release()) == hint.map(|it| it.only_release());
        let (from_hint, from_newest) = match self.evidence {
            Evidence::Declared => (usize::from(is_offered), 0),
            _ if !is_offered => (0, newest),
            // Its files may well be those of any other release.
            Evidence::Modified => (1, newest),
            _ => (MAX_RELEASES_FROM_HINT, 0),
        };
        let mut likely: Vec<_> = releases.drain(end.saturating_sub(from_hint)..end).rev().collect();
        likely.extend(
            releases.into_iter().filter(|it| !it.version.any_prerelease()).take(from_newest),
        );
        self.keep_compatible_wheels(likely)
    }
}

impl fmt::Display for UnconfirmedPackage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        self.hint.iter().try_for_each(|hint| write!(formatter, "=={hint}"))
    }
}
