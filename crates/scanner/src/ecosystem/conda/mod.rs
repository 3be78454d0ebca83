//! conda packages.

pub mod advisories;
pub mod reader;

use super::Descriptor;
use super::python::version::Version;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    compare_versions: |left, right| Some(Version::parse(left).cmp(&Version::parse(right))),
    readers: &[RegisteredReader::new("conda", 4, Level::Environment, &reader::Conda)],
    route: |package, version, _| Some(advisories::route(package, version)),
    ..Descriptor::DEFAULT
};
