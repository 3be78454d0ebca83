//! An image's operating system.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    pub support_end: Option<String>,
    /// The repositories that its packages come from, where they decide which advisories apply:
    /// Red Hat's content sets and CPEs, or Ubuntu Pro's services.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub repositories: Vec<String>,
}

impl Os {
    /// Returns the value for a purl's `distro` qualifier, such as `debian-12`.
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
