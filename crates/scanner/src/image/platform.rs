//! Which of an index's images a machine would run.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use super::error::excerpt;

/// An operating system and a processor, written `OS/ARCH` or `OS/ARCH/VARIANT`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: Option<String>,
}

impl Platform {
    /// Returns Linux on this machine's processor, which is what Docker runs on any desktop.
    pub(crate) fn host() -> Self {
        Self { os: "linux".into(), architecture: std::env::consts::ARCH.into(), variant: None }
    }

    pub(super) fn unknown() -> Self {
        Self { os: "unknown".into(), architecture: "unknown".into(), variant: None }
    }

    /// Returns whether a machine of this platform can run `image`.
    pub fn runs(&self, image: &Self) -> bool {
        self.distance(image).is_some()
    }

    /// Ranks how well `image` fits a machine of this platform: a lower number is better. Returns
    /// `None` if the machine cannot run it.
    pub(crate) fn distance(&self, image: &Self) -> Option<u32> {
        let ((architecture, level), offered) = (self.processor(), image.processor());
        if !self.os.eq_ignore_ascii_case(&image.os) || architecture != offered.0 {
            return None;
        }
        match level.checked_sub(offered.1) {
            Some(older_by) => Some(older_by),
            // Nodes do not state a variant, so theirs may be newer than the baseline.
            None => self.variant.is_none().then(|| offered.1.saturating_add(level)),
        }
    }

    /// Build tools list attestations in an index under this platform.
    pub(super) fn is_unknown(&self) -> bool {
        self.os == "unknown" || self.architecture == "unknown"
    }

    /// Returns the architecture's OCI name, and the variant as a number.
    fn processor(&self) -> (&str, u32) {
        let (architecture, baseline) = match self.architecture.as_str() {
            "amd64" | "x86_64" => ("amd64", 1),
            "arm64" | "aarch64" => ("arm64", 8),
            "arm" => ("arm", 7),
            "386" | "i386" | "x86" => ("386", 0),
            "ppc64le" | "powerpc64" => ("ppc64le", 0),
            other => (other, 0),
        };
        let level = |variant: &str| variant.trim_start_matches('v').split('.').next()?.parse().ok();
        (architecture, self.variant.as_deref().and_then(level).unwrap_or(baseline))
    }
}

impl FromStr for Platform {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let parts: Vec<_> = text.split('/').collect();
        match parts[..] {
            [os, architecture] | [os, architecture, _] if !parts.contains(&"") => Ok(Self {
                os: os.into(),
                architecture: architecture.into(),
                variant: parts.get(2).map(|&variant| variant.into()),
            }),
            _ => Err("expected OS/ARCH or OS/ARCH/VARIANT, such as linux/arm64"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", excerpt(&self.os), excerpt(self.processor().0))?;
        match self.variant.as_deref() {
            None | Some("") => Ok(()),
            Some(variant) => write!(formatter, "/{}", excerpt(variant)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Platform;

    fn best<'a>(machine: &str, images: &[&'a str]) -> Option<&'a str> {
        let machine: Platform = machine.parse().unwrap();
        let ranked = |image: &&'a str| Some((machine.distance(&image.parse().unwrap())?, *image));
        images.iter().filter_map(ranked).min().map(|(_, image)| image)
    }

    #[test]
    fn the_closest_variant_that_runs_is_chosen() {
        let arm = ["linux/arm/v5", "linux/arm/v6", "linux/arm/v7", "linux/arm64/v8"];
        assert_eq!(best("linux/arm", &arm), Some("linux/arm/v7"));
        assert_eq!(best("linux/arm/v6", &arm), Some("linux/arm/v6"));
        assert_eq!(best("linux/aarch64", &arm), Some("linux/arm64/v8"));
        assert_eq!(best("linux/arm/v6", &["linux/arm/v7"]), None);
        assert_eq!(best("linux/amd64", &["linux/amd64/v3", "linux/amd64"]), Some("linux/amd64"));
        assert_eq!(best("linux/arm64", &["linux/amd64", "windows/arm64"]), None);
    }
}
