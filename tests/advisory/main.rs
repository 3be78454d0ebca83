//! Advisory matching, feeds, the commands that query a cluster, and uploads.
#![cfg(test)]

#[path = "../support/mod.rs"]
pub mod support;

mod distributions;
mod fixture;
mod languages;
mod refresh;
mod server;
mod uploads;
