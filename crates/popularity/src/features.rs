//! The features that describe an image, read from its files. Guidotti et al. read them from a
//! running container.

use layerprint_scanner::image::Image;
use layerprint_scanner::inventory::Os;
use layerprint_scanner::layer::{FileTree, LayerIndex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Waste, software, words};

/// This is longer than any distribution's id or release.
const MAX_OS_WORD_BYTES: usize = 32;

/// What an image's popularity is estimated from.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Features {
    /// The distribution and its release, such as `debian:12`. Absent if the image names none.
    pub os: Option<String>,
    /// The number of layers.
    pub layers: Option<u64>,
    /// The size of the layers as stored in the registry.
    pub download_bytes: Option<u64>,
    /// The size of the layers when unpacked.
    pub actual_bytes: Option<u64>,
    /// Which of 28 common programs, such as `curl` and `python`, were found.
    #[serde(default)]
    pub software: Vec<String>,
    /// The bytes in its layers that can go without changing what it runs.
    pub waste: Option<Waste>,
}

impl Features {
    pub fn of(image: &Image, tree: &FileTree<'_>, os: Option<&Os>) -> Self {
        Self {
            os: os.and_then(os_label),
            layers: Some(image.layers.len() as u64),
            download_bytes: Some(image.stored_bytes()),
            actual_bytes: Some(tree.layers().iter().map(LayerIndex::unpacked_bytes).sum()),
            software: software::installed(tree),
            waste: Some(Waste::of(tree)),
        }
    }

    /// Removes the waste from both sizes, assuming that it compresses as well as the rest.
    #[must_use]
    pub fn without_waste(mut self) -> Self {
        let kept = 1.0 - self.wasted_share();
        let wasted = self.waste.take().map_or(0, |waste| waste.bytes);
        self.download_bytes = self.download_bytes.map(|bytes| words::whole(bytes as f64 * kept));
        self.actual_bytes = self.actual_bytes.map(|bytes| bytes.saturating_sub(wasted));
        self
    }

    /// Returns the share of the unpacked size that is waste, from 0 to 1.
    pub fn wasted_share(&self) -> f64 {
        let sizes = self.waste.as_ref().zip(self.actual_bytes.filter(|&all| all > 0));
        sizes.map_or(0.0, |(waste, all)| waste.bytes.min(all) as f64 / all as f64)
    }

    /// Returns the distribution without its release.
    pub fn family(&self) -> Option<&str> {
        self.os.as_deref()?.split(':').next()
    }

    pub fn has(&self, program: &str) -> bool {
        self.software.iter().any(|name| name == program)
    }
}

/// Names the OS as the published tables do. The label ends up in spreadsheets, so anything but a
/// plain word is dropped.
fn os_label(os: &Os) -> Option<String> {
    let is_plain = |word: &&str| {
        word.len() <= MAX_OS_WORD_BYTES
            && word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let id = Some(os.id.as_str()).filter(is_plain)?.to_lowercase();
    let family = match id.as_str() {
        "rhel" => "redhat",
        "amzn" => "amazon",
        "ol" => "oracle",
        "opensuse-leap" | "opensuse-tumbleweed" => "opensuse",
        other => other,
    };
    let Some(version) = os.version.as_deref().filter(is_plain) else {
        return Some(family.to_owned());
    };
    let parts = if matches!(family, "alpine" | "ubuntu") { 2 } else { 1 };
    Some(format!("{family}:{}", version.split('.').take(parts).collect::<Vec<_>>().join(".")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distributions_are_spelled_as_in_the_published_tables() {
        for (id, version, expected) in [
            ("alpine", Some("3.12.1"), Some("alpine:3.12")),
            ("ubuntu", Some("22.04"), Some("ubuntu:22.04")),
            ("rhel", Some("9.4"), Some("redhat:9")),
            ("debian", None, Some("debian")),
            ("debian", Some("=1+1"), Some("debian")),
            ("=cmd()", Some("1"), None),
        ] {
            let os = Os { id: id.into(), version: version.map(Into::into), ..Os::default() };
            assert_eq!(os_label(&os).as_deref(), expected);
        }
    }
}
