//! The commands that read a cluster's reports, against a real API server.
#![cfg(test)]

#[path = "../support/cluster.rs"]
pub mod cluster;
#[path = "../advisory/fixture.rs"]
pub mod fixture;
#[path = "../support/mod.rs"]
pub mod support;

mod diff;
mod export;
mod find;
mod findings;
mod reports;
mod unchecked;
mod workloads;
