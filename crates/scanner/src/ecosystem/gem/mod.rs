//! Ruby gems.

pub mod reader;
pub mod recognition;
pub mod version;

use self::version::Version;
use super::advisories::language::Language;
use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    compare_versions: |left, right| Some(Version::parse(left).compare(&Version::parse(right))),
    readers: &[RegisteredReader::new("gem", 3, Level::Library, &reader::Gem)],
    recognition: Some(&recognition::Gems),
    databases: || vec![&ADVISORIES],
    route: |package, version, _| Some(ADVISORIES.route(package, version)),
    ..Descriptor::DEFAULT
};

static ADVISORIES: Language =
    Language { name: "RubyGems", ecosystem: Ecosystem::Gem, order: &Ecosystem::Gem };
