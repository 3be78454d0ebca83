//! PHP's Composer packages.

pub mod advisories;
pub mod reader;
pub mod version;

use self::version::Version;
use super::Descriptor;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    namespace_separator: Some('/'),
    normalize: str::to_lowercase,
    compare_versions: |left, right| Some(Version::parse(left).compare(&Version::parse(right))),
    readers: &[RegisteredReader::new("composer", 3, Level::Library, &reader::Composer)],
    databases: || vec![&advisories::DATABASE],
    route: |package, version, _| Some(advisories::DATABASE.route(package, version)),
    ..Descriptor::DEFAULT
};
