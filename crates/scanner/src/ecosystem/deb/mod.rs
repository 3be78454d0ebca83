//! Debian, Ubuntu and the other distributions that use dpkg.

pub mod advisories;
pub mod chisel;
pub mod dpkg;
pub mod origin;
pub mod recognition;

use super::Descriptor;
use super::advisories::system;
use crate::advisory::rules::databases;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    is_os: true,
    compare_versions: |left, right| {
        Some(left.parse::<debversion::Version>().ok()?.cmp(&right.parse().ok()?))
    },
    is_third_party: |release, supplier, os| origin::is_third_party(release, supplier, None, &os.id),
    readers: &[
        RegisteredReader::new("dpkg", 3, Level::Distribution, &dpkg::Dpkg),
        RegisteredReader::new("chisel", 3, Level::Distribution, &chisel::Chisel),
    ],
    recognition: Some(&recognition::Debs),
    databases: || databases(advisories::DATABASES),
    route: |package, version, os| system::route(advisories::DATABASES, package, version, os),
    ..Descriptor::DEFAULT
};
