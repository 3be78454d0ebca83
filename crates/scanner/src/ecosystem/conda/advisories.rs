//! OSV has no advisories on conda, so a package is matched as the upstream project that it holds.

use super::reader::DATA_ONLY;
use crate::advisory::rules::{Route, Subject};
use crate::ecosystem::advisories::qualifier;
use crate::ecosystem::native::advisories::wrapper_route;
use crate::inventory::Package;

/// In conda, these names belong to Python bindings and not to the upstream projects.
const BINDINGS: [&str; 4] = ["lz4", "protobuf", "redis", "valkey"];

pub fn route(package: &Package, version: &str) -> Route {
    let project = if BINDINGS.contains(&&*package.name) { "" } else { &package.name };
    let mut route = wrapper_route(package, project, version);
    if route.lookups.is_empty() && qualifier(package, DATA_ONLY).is_some() {
        route.subject = Subject::Data;
    }
    route
}
