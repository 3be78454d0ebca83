//! Real installs, made once and cached by `scripts/stacks.py`.

use std::path::PathBuf;
use std::process::Command;

use super::run;

/// A Python stack's `site-packages` folder, or for `site` a folder that holds `node_modules`.
pub fn stack(name: &str, date: &str) -> PathBuf {
    install(&[name, date])
}

/// Like [`stack`], with any of the script's arguments.
pub fn install(arguments: &[&str]) -> PathBuf {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "scripts.stacks"]).args(arguments);
    run(&mut script).success().trim_end().into()
}
