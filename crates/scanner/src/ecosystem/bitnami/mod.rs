//! The servers and runtimes in Bitnami's images.

mod reader;

use super::Descriptor;
use super::native::advisories::bitnami_route;
use super::version::{upstream, without_revision};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    compare_versions: |left, right| {
        upstream::compare(without_revision(left), without_revision(right))
    },
    readers: &[RegisteredReader::new("bitnami", 2, Level::Vendor, &reader::Bitnami)],
    route: |package, version, _| Some(bitnami_route(package, version)),
    ..Descriptor::DEFAULT
};
