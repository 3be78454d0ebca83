//! Arch Linux and the other distributions that use pacman. No feed covers them.
//!
//! They ship upstream's releases without backports, so what a package contains is matched as itself.

mod reader;

use super::{Descriptor, rpm};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    // pacman took its order of versions from rpm.
    compare_versions: |left, right| Some(rpm::compare_versions(left, right)),
    readers: &[RegisteredReader::new("pacman", 1, Level::Distribution, &reader::Pacman)],
    ..Descriptor::DEFAULT
};
