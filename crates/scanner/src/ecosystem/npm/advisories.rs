//! The advisories on npm packages.

use crate::advisory::rules::Route;
use crate::ecosystem::advisories::language::Language;
use crate::ecosystem::advisories::qualifier;
use crate::inventory::Ecosystem::Npm;
use crate::inventory::Package;

/// This qualifier marks a package that was never published.
pub const PRIVATE: &str = "private";
pub static DATABASE: Language = Language { name: "npm", ecosystem: Npm, order: &Npm };

/// A private application was never published, so advisories on its name are about other code.
pub fn route(package: &Package, version: &str) -> Option<Route> {
    qualifier(package, PRIVATE).is_none().then(|| DATABASE.route(package, version))
}
