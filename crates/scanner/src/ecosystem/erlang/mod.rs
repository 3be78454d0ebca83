//! Erlang and Elixir: their runtimes, and the Hex packages in a release or a build folder.

mod reader;
mod terms;

use super::advisories::language::Language;
use super::version::semver;
use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    normalize: str::to_lowercase,
    compare_versions: semver::compare,
    readers: &[RegisteredReader::new("erlang", 1, Level::Library, &reader::Applications)],
    databases: || vec![&ADVISORIES],
    route: |package, version, _| Some(ADVISORIES.route(package, version)),
    ..Descriptor::DEFAULT
};

static ADVISORIES: Language =
    Language { name: "Hex", ecosystem: Ecosystem::Hex, order: &Ecosystem::Hex };
