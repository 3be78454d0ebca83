//! `layerprint learn program`.

use std::path::PathBuf;

use anyhow::{Context, ensure};

use crate::ecosystem::native::program::Program;
use crate::fingerprint::strings::Build;
use crate::inventory::Release;

#[derive(clap::Args)]
pub struct Args {
    /// The ELF programs and shared libraries of one release
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The release, such as pkg:generic/billing@2.4.1
    #[arg(long)]
    purl: Release,
}

impl Args {
    pub fn builds(&self) -> anyhow::Result<Vec<Build>> {
        let mut builds = Vec::new();
        for path in &self.files {
            let content = std::fs::read(path)
                .with_context(|| format!("could not read {}", path.display()))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let program = Program::read(&content, &name).with_context(|| {
                format!("{} is no ELF program or shared library", path.display())
            })?;
            builds.extend(program.builds(&self.purl));
        }
        ensure!(!builds.is_empty(), "the files have too few strings to be recognised by");
        Ok(builds)
    }
}
