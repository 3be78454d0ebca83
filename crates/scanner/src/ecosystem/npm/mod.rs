//! npm packages.

pub mod advisories;
pub mod inferred;
mod pnp;
pub mod reader;
pub mod recognition;

use super::Descriptor;
use super::bundle::Bundles;
use super::version::semver;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    namespace_separator: Some('/'),
    compare_versions: semver::compare,
    readers: &[
        RegisteredReader::new("npm", 3, Level::Library, &reader::Npm),
        RegisteredReader::new("yarn", 1, Level::Library, &pnp::PlugNPlay),
    ],
    recognition: Some(&recognition::Npm),
    finders: &[&inferred::Inference, &Bundles],
    databases: || vec![&advisories::DATABASE],
    route: |package, version, _| advisories::route(package, version),
    lists_alternative_licenses: true,
    ..Descriptor::DEFAULT
};

/// Splits `NAME@REST`, where a scoped name starts with `@` too.
pub(super) fn split_name(pattern: &str) -> Option<(&str, &str)> {
    let (at, _) = pattern.match_indices('@').find(|&(at, _)| at > 0)?;
    Some((&pattern[..at], &pattern[at + 1..]))
}
