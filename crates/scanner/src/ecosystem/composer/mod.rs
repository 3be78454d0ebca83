//! PHP's Composer packages.

pub mod reader;
pub mod version;

use self::version::Version;
use super::advisories::language::Language;
use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    namespace_separator: Some('/'),
    normalize: str::to_lowercase,
    compare_versions: |left, right| Some(Version::parse(left).compare(&Version::parse(right))),
    readers: &[RegisteredReader::new("composer", 3, Level::Library, &reader::Composer)],
    databases: || vec![&ADVISORIES],
    route: |package, version, _| Some(ADVISORIES.route(package, version)),
    lists_alternative_licenses: true,
    ..Descriptor::DEFAULT
};

static ADVISORIES: Language =
    Language { name: "Packagist", ecosystem: Ecosystem::Composer, order: &Ecosystem::Composer };
