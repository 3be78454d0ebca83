//! Python distributions.

mod assignment;
pub mod egg;
mod frozen;
pub mod inferred;
mod marshal;
mod module;
mod names;
mod origin;
pub mod reader;
pub mod recognition;
mod statement;
mod vendored;
pub mod version;

use itertools::Itertools;

use self::version::Version;
use super::advisories::language::Language;
use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    normalize,
    compare_versions: |left, right| Some(Version::parse(left).cmp(&Version::parse(right))),
    readers: &[
        RegisteredReader::new("python", 3, Level::Library, &reader::Python),
        RegisteredReader::new("egg", 3, Level::Library, &egg::Egg),
    ],
    recognition: Some(&recognition::Python),
    finders: &[&inferred::Inference],
    databases: || vec![&ADVISORIES],
    route: |package, version, _| Some(ADVISORIES.route(package, version)),
    ..Descriptor::DEFAULT
};

static ADVISORIES: Language =
    Language { name: "PyPI", ecosystem: Ecosystem::Pypi, order: &Ecosystem::Pypi };

/// PEP 503 defines this form.
fn normalize(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|word| !word.is_empty()).join("-").to_lowercase()
}
