//! OSV has no advisories on conda, so a package is matched as the upstream project that it holds.

use crate::advisory::rules::Route;
use crate::ecosystem::native::advisories::wrapper_route;
use crate::inventory::Package;

/// In conda, these names belong to Python bindings and not to the upstream projects.
const BINDINGS: [&str; 4] = ["lz4", "protobuf", "redis", "valkey"];

pub fn route(package: &Package, version: &str) -> Route {
    let project = if BINDINGS.contains(&&*package.name) { "" } else { &package.name };
    wrapper_route(package, project, version)
}
