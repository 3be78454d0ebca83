//! Maven's advisories.

use std::path::Path;

use crate::inventory::{Ecosystem, Package};

/// A jar without a POM often gives its artifact's name and version, but not its group.
pub fn is_groupless_jar(package: &Package) -> bool {
    let extension = Path::new(&package.location).extension();
    package.ecosystem == Ecosystem::Generic && extension.is_some_and(|it| it == "jar")
}
