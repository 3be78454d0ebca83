//! The kinds of package.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of package, named as its purl type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
