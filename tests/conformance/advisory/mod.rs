//! Advisory matching against public data and against osv-scanner.

mod data_files;
mod edges;
mod images;
mod peer;
mod real;
mod versions;

use std::fs::File;
use std::path::PathBuf;

use serde_json::Value;

fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("LAYERPRINT_DATA").expect("LAYERPRINT_DATA names the data");
    PathBuf::from(folder).join(path)
}

fn records(database: &str) -> Vec<Value> {
    let mut archive =
        zip::ZipArchive::new(File::open(data(database).join("all.zip")).unwrap()).unwrap();
    let count = archive.len();
    let record = |position| {
        let json = std::io::read_to_string(archive.by_index(position).unwrap()).unwrap();
        serde_json::from_str(&json).unwrap()
    };
    (0..count).map(record).collect()
}
