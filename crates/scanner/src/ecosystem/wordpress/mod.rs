//! WordPress, with its plugins and themes.

mod reader;

use super::Descriptor;
use super::native::advisories::bitnami_route;
use crate::advisory::rules::{Route, Subject};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    readers: &[RegisteredReader::new("wordpress", 1, Level::Application, &reader::WordPress)],
    // Bitnami's advisories follow WordPress's own releases. No feed covers plugins and themes.
    route: |package, version, _| {
        Some(if package.purl.starts_with("pkg:wordpress/core/") {
            bitnami_route(package, version)
        } else {
            Route { lookups: Vec::new(), subject: Subject::Project }
        })
    },
    ..Descriptor::DEFAULT
};
