//! Version comparison that several ecosystems share.

pub(super) mod pieces;
mod placeholder;
pub(super) mod semver;
pub(super) mod upstream;

use std::cmp::Ordering;

pub use self::placeholder::is_version;
use super::Ecosystem;
use crate::advisory::rules::Order;

/// No real version is this long. The limit bounds what text from an image can cost to compare.
const MAX_VERSION_BYTES: usize = 256;

impl Ecosystem {
    /// Returns `None` for text that cannot be compared, such as Go's `(devel)`.
    ///
    /// Maven's and Composer's orders are not transitive for odd versions, so never sort by this.
    pub fn compare_versions(self, left: &str, right: &str) -> Option<Ordering> {
        let (left, right) = (left.trim(), right.trim());
        let fits = |text: &str| (1..=MAX_VERSION_BYTES).contains(&text.len());
        (fits(left) && fits(right)).then(|| (self.descriptor().compare_versions)(left, right))?
    }
}

/// Advisories are never compared with a placeholder such as `${revision}`.
impl Order for Ecosystem {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        let release =
            |version| is_version(version).then(|| (self.descriptor().without_build)(version));
        self.compare_versions(&release(left)?, &release(right)?)
    }
}

/// Strips the build number that Bitnami adds to a release after a hyphen.
pub(super) fn without_revision(version: &str) -> &str {
    let revised = version.rsplit_once('-').filter(|(_, it)| pieces::Number::parse(it).is_some());
    revised.map_or(version, |(release, _)| release)
}
