//! Advisory matching against public data and against osv-scanner.

mod versions;

use std::path::PathBuf;

fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("LAYERPRINT_DATA").expect("LAYERPRINT_DATA names the data");
    PathBuf::from(folder).join(path)
}
