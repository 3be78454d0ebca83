//! Rust crates.

pub mod advisories;
pub mod auditable;
pub mod panics;

use super::Descriptor;
use super::version::semver;

pub static DESCRIPTOR: Descriptor = Descriptor {
    compare_versions: semver::compare,
    databases: || vec![&advisories::Crates],
    route: |package, version, _| Some(advisories::route(package, version)),
    ..Descriptor::DEFAULT
};
