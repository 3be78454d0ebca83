//! Advisory matching against public data and against osv-scanner.

mod data_files;
mod edges;
mod images;
mod peer;
mod publishers;
mod real;
mod red_hat;
mod versions;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{data, run};

/// Returns the folder of real files in their publishers' formats.
fn samples() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut tar = Command::new("tar");
        tar.arg("xf").arg(data("feed-samples.tar.xz")).args(["-C", env!("CARGO_TARGET_TMPDIR")]);
        run(&mut tar).success();
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("feeds")
    });
    &FOLDER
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
