//! NuGet packages.

pub mod advisories;
pub mod bundle;
pub mod reader;

use super::Descriptor;
use super::version::semver;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    normalize: str::to_lowercase,
    compare_versions: |left, right| semver::compare(&left.to_lowercase(), &right.to_lowercase()),
    readers: &[RegisteredReader::new("dotnet", 3, Level::Archive, &reader::Dotnet)],
    databases: || vec![&advisories::DATABASE],
    route: |package, version, _| Some(advisories::route(package, version)),
    ..Descriptor::DEFAULT
};
