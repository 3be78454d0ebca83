//! Advisory matching, feeds, the commands that query a cluster, and uploads.
#![cfg(test)]

#[path = "../support/cluster.rs"]
pub mod cluster;
#[path = "../support/mod.rs"]
pub mod support;

mod distributions;
mod export;
mod find;
mod fixture;
mod hidden;
mod languages;
mod refresh;
mod reports;
mod server;
mod uploads;
mod versions;
