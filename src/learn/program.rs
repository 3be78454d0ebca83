//! `layerprint learn program`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use layerprint_scanner::ecosystem::bundle::script::{Script, is_script};
use layerprint_scanner::ecosystem::native::program::Program;
use layerprint_scanner::fingerprint::strings::Build;
use layerprint_scanner::inventory::Release;

#[derive(clap::Args)]
pub struct Args {
    /// The ELF programs and shared libraries of one release, or its scripts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The release, such as pkg:generic/billing@2.4.1
    #[arg(long)]
    purl: Release,
}

impl Args {
    pub fn builds(&self) -> anyhow::Result<Vec<Build>> {
        let (mut builds, mut scripts) = (Vec::new(), Vec::new());
        for path in &self.files {
            let content = std::fs::read(path)
                .with_context(|| format!("could not read {}", path.display()))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if is_script(&name) {
                // A bundler joins a package's modules, so they are learned as one.
                scripts.extend(content.into_iter().chain(*b"\n;"));
                continue;
            }
            let program = Program::read(&content, &name).with_context(|| {
                format!("{} is no ELF program, shared library or script", path.display())
            })?;
            builds.extend(program.builds(&self.purl));
        }
        builds.extend(Script::builds(&scripts, &self.purl));
        ensure!(!builds.is_empty(), "the files have too few strings to be recognised by");
        Ok(builds)
    }
}
