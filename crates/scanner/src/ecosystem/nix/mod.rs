//! Nix packages, which are matched as the upstream projects that they hold.

mod reader;

use super::Descriptor;
use super::native::advisories::wrapper_route;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    readers: &[RegisteredReader::new("nix", 2, Level::Vendor, &reader::Nix)],
    route: |package, version, _| Some(wrapper_route(package, &package.name, version)),
    ..Descriptor::DEFAULT
};
