//! Advisory matching, feeds and uploads.
#![cfg(test)]

#[path = "../declared/fixtures.rs"]
pub mod contents;
#[path = "../support/mod.rs"]
pub mod support;

mod clearance;
mod distributions;
mod downloads;
mod fixture;
mod hidden;
mod images;
mod languages;
mod limits;
mod lines;
mod native;
mod ratings;
mod refresh;
mod server;
mod uploads;
mod vendors;
mod versions;
