//! R and its libraries.

mod reader;

use super::advisories::language::Language;
use super::advisories::qualifier;
use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};

/// This purl qualifier marks a package from another repository than CRAN.
const REPOSITORY: &str = "repository";

pub static DESCRIPTOR: Descriptor = Descriptor {
    readers: &[RegisteredReader::new("r", 1, Level::Library, &reader::Descriptions)],
    databases: || vec![&ADVISORIES],
    route: |package, version, os| match qualifier(package, REPOSITORY) {
        None => Some(ADVISORIES.route(package, version)),
        // CRAN's advisories say nothing of such a package, so their silence is no all-clear.
        Some(_) => (Descriptor::DEFAULT.route)(package, version, os),
    },
    lists_alternative_licenses: true,
    ..Descriptor::DEFAULT
};

static ADVISORIES: Language =
    Language { name: "CRAN", ecosystem: Ecosystem::Cran, order: &Ecosystem::Cran };
