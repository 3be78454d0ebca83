//! Package URLs against the specification's cases, and readers against real databases.

mod databases;
mod purls;

use std::path::PathBuf;

fn data(path: &str) -> Vec<u8> {
    let folder = std::env::var_os("LAYERPRINT_DATA").expect("LAYERPRINT_DATA names the data");
    std::fs::read(PathBuf::from(folder).join(path)).expect("the data set has this file")
}
