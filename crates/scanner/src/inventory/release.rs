//! A release of a package, and its package URL.

use std::collections::BTreeMap;
use std::str::FromStr;

use packageurl::PackageUrl;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ecosystem;

/// A package whose name is too uncertain for a purl of its registry's type gets a generic purl.
/// This qualifier then holds the registry's type.
pub const GUESSED_TYPE: &str = "guessed_type";

/// One version of one package. Model files store this type and [`SourcePackage`] as they are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Release {
    pub ecosystem: Ecosystem,
    /// The name is in the ecosystem's own form: `@scope/name`, `group:artifact`, a Go module's
    /// path.
    pub name: String,
    /// The version includes any epoch. It is `None` if it is not known.
    pub version: Option<String>,
    /// For an operating system's package, this is the distribution's id, such as `debian`.
    pub vendor: Option<String>,
    /// These are the purl's qualifiers, such as `arch`, `distro` and `upstream`.
    pub qualifiers: BTreeMap<String, String>,
    pub source: Option<SourcePackage>,
    /// Licences are SPDX expressions where the metadata allows.
    pub licenses: Vec<String>,
}

/// What metadata says of one install, beyond its release. See [`Package`](super::Package).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub supplier: Option<String>,
    pub checksum: Option<String>,
    pub cpe: Option<String>,
    pub guessed: bool,
    pub third_party: bool,
    /// These are the names of its dependencies. Alternatives are separated by `|`.
    pub requires: Vec<String>,
    /// Other packages may also require it by these names.
    pub provides: Vec<String>,
}

impl Details {
    /// Returns the memory that its strings take.
    pub fn bytes(&self) -> usize {
        let single = [&self.supplier, &self.checksum, &self.cpe].into_iter().flatten();
        let texts = single.chain(&self.requires).chain(&self.provides);
        texts.map(|text| size_of::<String>() + text.len()).sum()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PurlError {
    #[error("not a package URL: {0}")]
    Malformed(#[from] packageurl::Error),
    #[error("packages of type {0:?} are not supported; use pkg:generic")]
    UnknownType(String),
}

impl Release {
    pub fn new(ecosystem: Ecosystem, name: impl Into<String>, version: Option<String>) -> Self {
        let (vendor, qualifiers, source, licenses) = Default::default();
        Self { ecosystem, name: name.into(), version, vendor, qualifiers, source, licenses }
    }

    /// Whether the versions are equal, however they are spelled. Two unknown versions are not.
    pub fn has_version_of(&self, other: &Self) -> bool {
        other.version.as_ref().is_some_and(|other| self.has_version(other))
    }

    pub fn has_version(&self, other: &str) -> bool {
        let Some(own) = &self.version else { return false };
        let parse = |version: &str| version.parse::<pep440_rs::Version>().ok();
        own == other
            || (self.ecosystem == Ecosystem::Pypi
                && parse(own).is_some_and(|own| Some(own) == parse(other)))
    }

    pub fn purl(&self) -> String {
        self.package_url()
            .map_or_else(|_| format!("pkg:{}/unknown", self.ecosystem), |purl| purl.to_string())
    }

    fn package_url(&self) -> Result<PackageUrl<'_>, packageurl::Error> {
        let split =
            self.namespace_separator().and_then(|separator| self.name.rsplit_once(separator));
        let (namespace, name) = match split {
            Some((namespace, name)) => (Some(namespace), name),
            None => (self.vendor.as_deref(), self.name.as_str()),
        };
        let is_guess = self.qualifiers.contains_key(GUESSED_TYPE);
        let ecosystem = if is_guess { Ecosystem::Generic } else { self.ecosystem };
        let mut purl = PackageUrl::new(ecosystem.purl_type(), name)?;
        if let Some(namespace) = namespace {
            purl.with_namespace(namespace)?;
        }
        match self.version.as_deref().map(|version| (version, version.split_once(':'))) {
            Some((_, Some((epoch, version)))) if self.ecosystem == Ecosystem::Rpm => {
                purl.with_version(version)?.add_qualifier("epoch", epoch)?;
            }
            Some((version, _)) => drop(purl.with_version(version)?),
            None => {}
        }
        for (key, value) in &self.qualifiers {
            purl.add_qualifier(key.as_str(), value.as_str())?;
        }
        Ok(purl)
    }

    fn namespace_separator(&self) -> Option<char> {
        self.ecosystem.descriptor().namespace_separator
    }
}

impl FromStr for Release {
    type Err = PurlError;

    fn from_str(text: &str) -> Result<Self, PurlError> {
        let purl = PackageUrl::from_str(text)?;
        let kind = purl.qualifiers().get(GUESSED_TYPE).map_or(purl.ty(), AsRef::as_ref);
        let ecosystem = kind.parse().map_err(|_| PurlError::UnknownType(kind.to_owned()))?;
        let mut release = Self::new(ecosystem, purl.name(), purl.version().map(str::to_owned));
        let qualifiers = purl.qualifiers().iter();
        release.qualifiers =
            qualifiers.map(|(key, value)| (key.to_string(), value.to_string())).collect();
        match (purl.namespace(), release.namespace_separator()) {
            (Some(namespace), Some(separator)) => {
                release.name = format!("{namespace}{separator}{}", release.name);
            }
            (namespace, _) => release.vendor = namespace.map(str::to_owned),
        }
        if ecosystem == Ecosystem::Rpm
            && let Some(epoch) = release.qualifiers.remove("epoch")
        {
            release.version = release.version.map(|version| format!("{epoch}:{version}"));
        }
        Ok(release)
    }
}

/// The source package that a binary package was built from, which is what advisories name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SourcePackage {
    /// The source package's name.
    pub name: String,
    /// Its version, where that differs from the binary package's.
    #[serde(default)]
    pub version: Option<String>,
}
