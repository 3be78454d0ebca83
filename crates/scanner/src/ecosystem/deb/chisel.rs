//! The slices of Debian packages in a chiselled Ubuntu image.

use std::collections::HashMap;

use serde::Deserialize;

use super::dpkg::copyright_licenses;
use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, check_json_size,
    limits, prefix_before, read_text,
};
use crate::inventory::Ecosystem;

/// A zstd frame may ask for a window of up to 2^25 bytes, which is the size limit on metadata.
const MAX_WINDOW_LOG2: u32 = 25;

/// The reader of the manifest that Ubuntu's `chisel` tool writes.
pub struct Chisel;

/// One line of the manifest. Lines are sorted, so packages come before paths.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Line {
    kind: String,
    name: String,
    version: String,
    arch: String,
    sha256: String,
    path: String,
    /// Each slice is named `PACKAGE_SLICE`.
    slices: Vec<String>,
}

impl Reader for Chisel {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let compressed = source.compressed()?;
        let mut decoder = zstd::Decoder::with_buffer(&compressed[..])?;
        decoder.window_log_max(MAX_WINDOW_LOG2)?;
        let text = read_text(decoder, limits::MAX_METADATA_BYTES)?;
        check_json_size(&text)?;
        let mut positions = HashMap::new();
        for line in serde_json::Deserializer::from_str(&text).into_iter() {
            let Line { kind, name, version, arch, sha256, path, slices } = line?;
            if kind == "package" {
                let claim = Claim::new(Ecosystem::Deb, &name, &version)
                    .presumably_from("ubuntu")
                    .qualified("arch", Some(&arch))
                    .published_as("sha256", &sha256);
                positions.insert(name, parsed.claim(claim)?);
            }
            for (package, _) in slices.iter().filter_map(|slice| slice.split_once('_')) {
                if let Some(&at) = positions.get(package) {
                    parsed.spend(path.len())?;
                    parsed.claims[at].files.push(&path, None, path.starts_with("/etc/"))?;
                }
            }
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(prefix) = root_prefix(file.path) else { return };
        for mut claim in parsed.claims {
            claim.release.licenses = copyright_licenses(collector, prefix, &claim.release.name);
            collector.install_in_system(file, prefix, claim, None);
        }
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    prefix_before(path, "var/lib/chisel/manifest.wall")
}
