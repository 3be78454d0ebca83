//! Public data and Python libraries that conformance tests compare with.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A file or folder of the public data sets.
pub fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("LAYERPRINT_DATA").expect("LAYERPRINT_DATA names the data");
    PathBuf::from(folder).join(path)
}

/// Runs a script of the checkout with the libraries that `pyproject.toml` lists.
pub fn python(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(root.join(".tools/python/bin/python"));
    command.arg(root.join(script));
    command
}
