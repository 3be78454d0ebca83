//! Programs and libraries that no package manager installed.

pub mod advisories;
mod c_strings;
pub(super) mod contents;
pub mod elf;
pub mod finder;
pub mod identify;
pub mod program;
pub mod runtime;
mod sboms;
mod upstream;
mod version_function;

use super::{Descriptor, java};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    readers: &[RegisteredReader::new("runtime", 3, Level::Runtime, &runtime::Runtimes)],
    finders: &[&finder::Programs],
    databases: || vec![&advisories::Bitnami, &advisories::Git],
    route: |package, version, _| {
        // A jar without a known group has a generic purl too.
        let is_jar = java::advisories::is_archive(package);
        Some(if is_jar { java::advisories::route } else { advisories::route }(package, version))
    },
    ..Descriptor::DEFAULT
};
