//! Advisory matching against public data and against osv-scanner.
#![cfg(test)]

#[path = "../advisory/fixture.rs"]
pub mod feeds;
#[path = "../support/mod.rs"]
pub mod support;

mod edges;
mod images;
mod peer;
mod versions;

use std::path::PathBuf;

fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("LAYERPRINT_DATA").expect("LAYERPRINT_DATA names the data");
    PathBuf::from(folder).join(path)
}
