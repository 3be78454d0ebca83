//! Go modules.

pub mod advisories;
pub mod build_info;
mod main_version;
mod modules;
mod stamps;
mod symbols;
mod variables;

use super::Descriptor;
use super::version::semver;

pub static DESCRIPTOR: Descriptor = Descriptor {
    namespace_separator: Some('/'),
    compare_versions: semver::compare,
    databases: || vec![&advisories::Go],
    route: |package, version, _| Some(advisories::route(package, version)),
    ..Descriptor::DEFAULT
};
