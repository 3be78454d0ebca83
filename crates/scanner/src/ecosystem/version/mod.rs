//! Each ecosystem's own order of versions.

pub(super) mod pieces;
mod placeholder;
mod semver;
pub(super) mod upstream;

use std::cmp::Ordering;

pub use self::placeholder::is_version;
use super::apk::version as apk;
use super::composer::version as composer;
use super::gem::version as gem;
use super::java::version as maven;
use super::python::version as python;
use crate::advisory::rules::Order;
use crate::inventory::Ecosystem;

/// Far above any real version. It bounds what a comparison with text from an image can cost.
const LONGEST: usize = 256;

/// A version that compares with others of its ecosystem, and with no others.
///
/// Maven's and Composer's orders are not transitive for odd versions, so never sort by this.
#[derive(Debug, Clone)]
pub struct Version(Parsed);

#[derive(Debug, Clone)]
enum Parsed {
    Apk(apk::Version),
    Composer(composer::Version),
    Deb(debversion::Version),
    Gem(gem::Version),
    Maven(maven::Version),
    Python(python::Version),
    Rpm(String),
    Semver(semver::Version),
    Upstream(upstream::Version),
}

impl Version {
    /// The place of the release that `text` names. `None` for a placeholder such as `${revision}`.
    pub fn of_release(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        match ecosystem {
            _ if !is_version(text) => None,
            Ecosystem::Maven => Self::parse(ecosystem, &maven::without_runtime(text)),
            _ => Self::parse(ecosystem, text),
        }
    }

    /// `None` for text that has no place in the order, such as Go's `(devel)`.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        let text = text.trim();
        if text.is_empty() || text.len() > LONGEST {
            return None;
        }
        Some(Self(match ecosystem {
            Ecosystem::Apk => Parsed::Apk(apk::Version::parse(text)),
            Ecosystem::Composer => Parsed::Composer(composer::Version::parse(text)),
            Ecosystem::Deb => Parsed::Deb(text.parse().ok()?),
            Ecosystem::Gem => Parsed::Gem(gem::Version::parse(text)),
            Ecosystem::Maven => Parsed::Maven(maven::Version::parse(text)),
            Ecosystem::Pypi | Ecosystem::Conda => Parsed::Python(python::Version::parse(text)),
            Ecosystem::Rpm => Parsed::Rpm(text.to_owned()),
            Ecosystem::Nuget => Parsed::Semver(semver::Version::parse(&text.to_lowercase())?),
            Ecosystem::Npm | Ecosystem::Golang | Ecosystem::Cargo => {
                Parsed::Semver(semver::Version::parse(text)?)
            }
            Ecosystem::Generic | Ecosystem::Nix => {
                Parsed::Upstream(upstream::Version::parse(text)?)
            }
            Ecosystem::Bitnami => {
                Parsed::Upstream(upstream::Version::parse(without_revision(text))?)
            }
        }))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(match (&self.0, &other.0) {
            (Parsed::Apk(left), Parsed::Apk(right)) => left.cmp(right),
            (Parsed::Composer(left), Parsed::Composer(right)) => left.compare(right),
            (Parsed::Deb(left), Parsed::Deb(right)) => left.cmp(right),
            (Parsed::Gem(left), Parsed::Gem(right)) => left.compare(right),
            (Parsed::Maven(left), Parsed::Maven(right)) => left.compare(right),
            (Parsed::Python(left), Parsed::Python(right)) => left.cmp(right),
            (Parsed::Rpm(left), Parsed::Rpm(right)) => compare_rpm(left, right),
            (Parsed::Semver(left), Parsed::Semver(right)) => left.cmp(right),
            (Parsed::Upstream(left), Parsed::Upstream(right)) => left.cmp(right),
            _ => return None,
        })
    }
}

impl Order for Ecosystem {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        Version::of_release(*self, left)?.partial_cmp(&Version::of_release(*self, right)?)
    }
}

/// Bitnami counts its builds of a release after a hyphen.
pub(super) fn without_revision(version: &str) -> &str {
    let revised = version.rsplit_once('-').filter(|(_, it)| pieces::Number::parse(it).is_some());
    revised.map_or(version, |(release, _)| release)
}

/// To rpm, even an empty release is more than none.
fn compare_rpm(left: &str, right: &str) -> Ordering {
    rpm_version::rpm_evr_compare(left, right).then(left.contains('-').cmp(&right.contains('-')))
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}
