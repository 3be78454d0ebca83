//! The names and packages of one image, indexed for matching against statements.

use std::cell::OnceCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::image_pattern::ImageNames;
use super::package_pattern::{Candidate, PackagePattern};
use crate::inventory::{Os, Package, Packages, Sbom};

/// An image's names and packages. The maps are built lazily, because most images match no
/// statement.
pub(super) struct ImageView<'a> {
    pub names: ImageNames,
    os: Option<&'a Os>,
    packages: &'a [Package],
    by_id: OnceCell<Packages<'a>>,
    /// The key is a package's location and its name in lower case.
    by_place: OnceCell<HashMap<(&'a str, String), Vec<&'a Package>>>,
}

impl<'a> ImageView<'a> {
    pub fn new(sbom: &'a Sbom, other_names: &[String]) -> Self {
        let (names, packages) = (ImageNames::of(&sbom.image, other_names), &sbom.packages);
        Self {
            names,
            os: sbom.os.as_ref(),
            packages,
            by_id: OnceCell::new(),
            by_place: OnceCell::new(),
        }
    }

    /// Returns the package, followed by each package that contains it.
    pub fn lineage<'b>(&'b self, package: &'b Package) -> Vec<Candidate<'b>> {
        let by_id = self.by_id.get_or_init(|| Packages::new(self.packages));
        let lineage = std::iter::once(package).chain(by_id.ancestors(package));
        lineage.map(|package| Candidate::new(package, self.os)).collect()
    }

    /// Whether `package` and `program` are in the same file, as a program and its modules are.
    /// Operating system packages are excluded, because they only share a package database.
    pub fn is_linked_into(&self, package: &Package, program: &PackagePattern) -> bool {
        let Some(name) = program.name().filter(|_| !package.ecosystem.is_os()) else {
            return false;
        };
        let place = |it: &&'a Package| (it.location.as_str(), it.name.to_lowercase());
        let by_place = self.by_place.get_or_init(|| self.packages.iter().into_group_map_by(place));
        let neighbours = by_place.get(&(package.location.as_str(), name.to_lowercase()));
        neighbours
            .into_iter()
            .flatten()
            .any(|neighbour| program.matches(&Candidate::new(neighbour, self.os)))
    }
}
