//! How packages and operating systems are identified, in every other module.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use packageurl::PackageUrl;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kind of package, named as its purl type.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    // Model files store the position, so new ecosystems go last.
    Deb,
    Apk,
    Rpm,
    Pypi,
    Conda,
    Npm,
    Maven,
    Golang,
    Cargo,
    Gem,
    Composer,
    Nuget,
    Generic,
    Bitnami,
    Nix,
}

impl Ecosystem {
    pub const ALL: [Self; 15] = [
        Self::Deb,
        Self::Apk,
        Self::Rpm,
        Self::Pypi,
        Self::Conda,
        Self::Npm,
        Self::Maven,
        Self::Golang,
        Self::Cargo,
        Self::Gem,
        Self::Composer,
        Self::Nuget,
        Self::Generic,
        Self::Bitnami,
        Self::Nix,
    ];

    pub fn purl_type(self) -> &'static str {
        match self {
            Self::Deb => "deb",
            Self::Apk => "apk",
            Self::Rpm => "rpm",
            Self::Pypi => "pypi",
            Self::Conda => "conda",
            Self::Npm => "npm",
            Self::Maven => "maven",
            Self::Golang => "golang",
            Self::Cargo => "cargo",
            Self::Gem => "gem",
            Self::Composer => "composer",
            Self::Nuget => "nuget",
            Self::Generic => "generic",
            Self::Bitnami => "bitnami",
            Self::Nix => "nix",
        }
    }

    /// Whether its packages belong to an operating system's distribution.
    pub fn is_os(self) -> bool {
        matches!(self, Self::Deb | Self::Apk | Self::Rpm)
    }

    /// The form in which two spellings of one package's name are equal (for Python, PEP 503).
    pub fn normalize(self, name: &str) -> String {
        match self {
            Self::Pypi => {
                let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join("-").to_lowercase()
            }
            Self::Nuget | Self::Composer => name.to_lowercase(),
            _ => name.to_owned(),
        }
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.purl_type())
    }
}

/// One version of one package. Model files store this type and [`SourcePackage`] as they are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Release {
    pub ecosystem: Ecosystem,
    /// As its ecosystem writes it: `@scope/name`, `group:artifact`, a Go module's path.
    pub name: String,
    /// With its epoch, if any. `None` where it is not known.
    pub version: Option<String>,
    /// For an operating system's package, the distribution's id, such as `debian`.
    pub vendor: Option<String>,
    /// purl qualifiers, such as `arch`, `distro` and `upstream`.
    pub qualifiers: BTreeMap<String, String>,
    pub source: Option<SourcePackage>,
    /// As SPDX expressions where the metadata allows.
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
    /// The names of the packages that it needs. Alternatives are separated by `|`.
    pub requires: Vec<String>,
    /// The other names by which packages may require it.
    pub provides: Vec<String>,
}

impl Details {
    /// What its texts take in memory.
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
        let mut purl = PackageUrl::new(self.ecosystem.purl_type(), name)?;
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
        match self.ecosystem {
            Ecosystem::Maven => Some(':'),
            Ecosystem::Npm | Ecosystem::Golang | Ecosystem::Composer => Some('/'),
            _ => None,
        }
    }
}

impl FromStr for Release {
    type Err = PurlError;

    fn from_str(text: &str) -> Result<Self, PurlError> {
        let purl = PackageUrl::from_str(text)?;
        let ecosystem = Ecosystem::ALL.into_iter().find(|known| known.purl_type() == purl.ty());
        let ecosystem = ecosystem.ok_or_else(|| PurlError::UnknownType(purl.ty().to_owned()))?;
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

/// The distribution that an image is built on, from its `os-release` file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Os {
    /// The distribution's id, such as `debian`.
    pub id: String,
    /// Its release, such as `12`. Rolling distributions have none.
    pub version: Option<String>,
    /// Its name for people, such as `Debian GNU/Linux 12 (bookworm)`.
    pub pretty_name: Option<String>,
    /// The first day without support, as `YYYY-MM-DD`, where `os-release` gives one.
    #[serde(default)]
    pub support_end: Option<String>,
    /// The repositories that its packages come from, where they decide which advisories apply:
    /// Red Hat's content sets and CPEs.
    #[serde(default)]
    pub repositories: Vec<String>,
}

impl Os {
    /// As a purl's `distro` qualifier has it, such as `debian-12`.
    pub fn distro(&self) -> Option<String> {
        Some(format!("{}-{}", self.id, self.version.as_ref()?))
    }
}

impl fmt::Display for Os {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(formatter, "{} {version}", self.id),
            None => formatter.write_str(&self.id),
        }
    }
}

/// A file whose packages could not be read, which makes an inventory incomplete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// The file's absolute path in the image.
    pub path: String,
    /// What is wrong with it.
    pub cause: String,
}
