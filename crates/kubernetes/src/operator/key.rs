//! Identifies one image in one namespace, and names its reports.

use std::fmt;
use std::sync::Arc;

use crate::api::ImageSpec;

/// A report's name is also a label's value on its chunks.
const MAX_NAME_BYTES: usize = 63;
const USUAL_PLATFORM: &str = "linux/amd64";

/// One image in one namespace. The order keeps a namespace's keys together.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Arc<str>,
    pub digest: Arc<str>,
    pub platform: Option<Arc<str>>,
}

impl Key {
    pub fn new(namespace: &str, image: &ImageSpec) -> Self {
        Self {
            namespace: namespace.into(),
            digest: image.digest.as_str().into(),
            platform: image.node_platform.as_deref().map(Arc::from),
        }
    }

    /// Returns the key that stands for the namespace itself, and for no image in it.
    pub fn of_namespace(namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..Self::default() }
    }

    pub fn is_namespace(&self) -> bool {
        self.digest.is_empty()
    }

    pub fn spec(&self, image: &str) -> ImageSpec {
        ImageSpec {
            image: without_digest(image).to_owned(),
            digest: self.digest.to_string(),
            node_platform: self.platform.as_deref().map(str::to_owned),
        }
    }

    /// Returns a name such as `shop-3f2a9c1b07de`. An architecture other than amd64 is added.
    pub fn readable_name(&self, image: &str) -> String {
        let hex = self.digest.rsplit(':').next().unwrap_or_default();
        let unusual = self.platform.as_deref().filter(|&platform| platform != USUAL_PLATFORM);
        let architecture = unusual.map(|platform| platform.trim_start_matches("linux/"));
        let suffix = format!("{hex:.12}-{:.16}", architecture.unwrap_or_default());
        name(image, &suffix)
    }

    /// Returns the name to use if the readable one is taken. Twelve digits can be made to collide.
    pub fn unique_name(&self, image: &str) -> String {
        let identity = format!("{} {}", self.digest, self.platform.as_deref().unwrap_or_default());
        name(image, &crate::api::checksum(identity.as_bytes()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{:.19}", self.namespace, self.digest)
    }
}

/// Returns the reference without its tag and digest.
pub fn repository(reference: &str) -> &str {
    let name = without_digest(reference);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

fn without_digest(reference: &str) -> &str {
    reference.split('@').next().unwrap_or(reference)
}

fn name(image: &str, suffix: &str) -> String {
    let suffix = slug(suffix);
    let stem = slug(repository(image).rsplit('/').next().unwrap_or_default());
    slug(&format!("{stem:.room$}-{suffix}", room = MAX_NAME_BYTES - suffix.len() - 1))
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Key;

    fn key(platform: Option<&str>) -> Key {
        let digest = format!("sha256:3f2a9c1b07de{:052}", 0).into();
        Key { digest, platform: platform.map(Into::into), ..Key::default() }
    }

    #[test]
    fn a_name_shows_the_repository_the_digest_and_an_unusual_architecture() {
        let name = |platform| key(platform).readable_name("localhost:5000/team/web_shop:1.2");
        assert_eq!(name(Some("linux/amd64")), "web-shop-3f2a9c1b07de");
        assert_eq!(name(Some("linux/arm64")), "web-shop-3f2a9c1b07de-arm64");
        assert_eq!(name(None), "web-shop-3f2a9c1b07de");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_image_gets_a_valid_name(image in ".{0,200}", platform in ".{0,40}") {
            let key = key(Some(&platform));
            for name in [key.readable_name(&image), key.unique_name(&image)] {
                prop_assert!((12..=63).contains(&name.len()));
                prop_assert!(name.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-')));
                prop_assert!(!name.starts_with('-') && !name.ends_with('-'));
            }
        }
    }
}
