//! An invented training table that follows a known rule, and images to estimate.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use layerprint_popularity::table::COLUMNS;
use tempfile::TempDir;

use crate::support::{LayerBuilder, Run, TestImage, layerprint, run};

/// This estimator was trained on [`table`] when format 1 was new. Never regenerate it.
pub const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/popularity/estimator-v1.json");

/// Images without curl get a hundred times the pulls, and those on Alpine ten times the stars.
pub fn table() -> String {
    let mut random = fastrand::Rng::with_seed(3);
    let mut text = COLUMNS.join(",") + "\n";
    for row in 0..80 {
        let (has_curl, is_alpine) = (row % 2 == 0, row % 4 < 2);
        let os = if is_alpine { "alpine:3.12" } else { "debian:10" };
        let software = if has_curl { "curl;python" } else { "python" };
        let software = format!("{software}{}", [";nginx", "", ";php;perl"][row % 3]);
        let (layers, size) = (random.u32(1..20), random.u64(5_000_000..500_000_000));
        let pulls = random.u32(990..1010) * if has_curl { 1 } else { 100 };
        let stars = if is_alpine { 100 } else { 10 };
        writeln!(text, "test/{row},{os},{layers},{size},{},{software},{pulls},{stars}", size * 3)
            .unwrap();
    }
    text
}

pub fn debian_with(programs: &[&str]) -> TestImage {
    let base = LayerBuilder::default().file("etc/os-release", "ID=debian\nVERSION_ID=\"12\"\n");
    let install = |layer: LayerBuilder, name| layer.executable(&format!("usr/bin/{name}"), name);
    TestImage::new([base, programs.iter().fold(LayerBuilder::default(), install)])
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs `layerprint popularity` in this folder.
    pub fn run(&self, arguments: &[&str]) -> Run {
        run(layerprint().current_dir(self.0.path()).arg("popularity").args(arguments))
    }
}
