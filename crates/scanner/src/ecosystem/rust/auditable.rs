//! The list of crates that cargo-auditable embeds as zlib-compressed JSON.

use std::io::Read;

use auditable_serde::{DependencyKind, Package, Source, VersionInfo};
use flate2::bufread::ZlibDecoder;

use crate::declared::{
    Claim, Origin, ParseResult, ParsedFile, Window, limits, parse_json, read_text,
};
use crate::inventory::Ecosystem;

/// A zlib stream starts with one of these, at the default compression level or at the best.
const ZLIB_HEADERS: [&[u8]; 2] = [b"\x78\x9c", b"\x78\xda"];
/// This many bytes hold a block's Huffman tables and the first data after them.
const PROBE_BYTES: usize = 512;
const JSON_PREFIXES: [&[u8]; 2] = [br#"{"packages":"#, br#"{"format":"#];
/// Random data has a zlib header every 32 KiB. Far denser headers are not worth probing.
const MIN_BYTES_PER_PROBE: u64 = 1024;

/// A search for the list of crates, which limits how many zlib headers it tries.
#[derive(Default)]
pub struct Search {
    probes: u64,
}

impl Search {
    /// Claims the crates if their list starts before `end`, and returns whether it did.
    pub fn read(
        &mut self,
        window: &mut Window<'_>,
        end: u64,
        parsed: &mut ParsedFile,
    ) -> ParseResult<bool> {
        while self.probes <= window.position() / MIN_BYTES_PER_PROBE
            && window.find(&ZLIB_HEADERS, end)?.is_some()
        {
            self.probes += 1;
            let mut prefix = [0; 12];
            let inflates =
                ZlibDecoder::new(window.peek(PROBE_BYTES)?).read_exact(&mut prefix).is_ok();
            if inflates && JSON_PREFIXES.iter().any(|expected| prefix.starts_with(expected)) {
                let list = read_text(
                    flate2::read::ZlibDecoder::new(window),
                    limits::MAX_CRATE_LIST_BYTES,
                )?;
                return claim_all(parse_json(&list)?, parsed).map(|()| true);
            }
            window.skip(2)?;
        }
        Ok(false)
    }
}

/// Crates that only ran during the build are not in the program.
fn claim_all(mut info: VersionInfo, parsed: &mut ParsedFile) -> ParseResult {
    let id = |package: &Package| format!("{} {}", package.name, package.version);
    let ids: Vec<_> = info.packages.iter().map(id).collect();
    info.packages.sort_by_key(|package| !package.root);
    let mut root = None;
    for package in info.packages.iter().filter(|package| package.kind == DependencyKind::Runtime) {
        let origin = match package.source {
            Source::Git => Some(Origin::Git),
            Source::Local => Some(Origin::Folder),
            _ => None,
        };
        let claim = Claim::new(Ecosystem::Cargo, &package.name, &package.version.to_string())
            .installed_from(origin)
            .providing([&*id(package)])
            .requiring(package.dependencies.iter().filter_map(|&at| Some(&**ids.get(at)?)));
        let position = parsed.claim(Claim { within: root, ..claim })?;
        root = root.or(package.root.then_some(position));
    }
    Ok(())
}
