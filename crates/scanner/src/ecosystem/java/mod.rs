//! Java archives.

pub mod advisories;
mod archive;
mod classes;
mod file_name;
mod format;
mod groups;
mod identity;
mod manifest;
mod pom;
pub mod reader;
pub mod recognition;
mod tarball;
pub mod version;
mod without_pom;

use self::version::{Version, without_runtime};
use super::Descriptor;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    namespace_separator: Some(':'),
    compare_versions: |left, right| Some(Version::parse(left).compare(&Version::parse(right))),
    without_build: without_runtime,
    readers: &[RegisteredReader::new(reader::ID, 5, Level::Archive, &reader::Java)],
    finders: &[&recognition::Classes],
    databases: || vec![&advisories::Maven],
    route: |package, version, _| Some(advisories::route(package, version)),
    lists_alternative_licenses: true,
    ..Descriptor::DEFAULT
};
