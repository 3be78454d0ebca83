//! The operator, against a real API server and real registries.
#![cfg(test)]

#[path = "../support/cluster.rs"]
pub mod cluster;
#[path = "../advisory/fixture.rs"]
pub mod feeds;
#[path = "../support/registry.rs"]
pub mod registry;
#[path = "../advisory/server.rs"]
pub mod server;
#[path = "../support/mod.rs"]
pub mod support;

mod advisories;
mod contents;
mod credentials;
mod definitions;
mod exceptions;
mod faults;
mod isolation;
mod lifecycle;
mod load;
mod models;
mod popularity;
mod process;
mod repairs;
mod reports;
mod stored;
mod tenant;
mod tenants;
mod watches;
mod which_image;
mod workloads;
