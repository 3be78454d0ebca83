//! The list of crates that cargo-auditable embeds as zlib-compressed JSON.

use std::io::Read;

use auditable_serde::{DependencyKind, Package, Source, VersionInfo};
use flate2::bufread::ZlibDecoder;

use crate::declared::{
    Claim, Origin, ParseResult, ParsedFile, Window, limits, parse_json, read_text,
};
use crate::inventory::Ecosystem;

/// The headers of a zlib stream at the default level and at the best.
const ZLIB_HEADERS: [&[u8]; 2] = [b"\x78\x9c", b"\x78\xda"];
/// Enough for a block's Huffman tables and the first bytes after them.
const PROBE_BYTES: usize = 512;
const OPENINGS: [&[u8]; 2] = [br#"{"packages":"#, br#"{"format":"#];
/// Chance puts a header in every 32 KiB. Anything far denser is not worth probing.
const BYTES_PER_PROBE: u64 = 1024;

#[derive(Default)]
pub struct Search {
    probes: u64,
}

impl Search {
    /// Looks for the list up to `end`, and says whether it was there.
    pub fn read(
        &mut self,
        window: &mut Window<'_>,
        end: u64,
        parsed: &mut ParsedFile,
    ) -> ParseResult<bool> {
        while self.probes <= window.position() / BYTES_PER_PROBE
            && window.find(&ZLIB_HEADERS, end)?.is_some()
        {
            self.probes += 1;
            let mut opening = [0; 12];
            let inflates =
                ZlibDecoder::new(window.peek(PROBE_BYTES)?).read_exact(&mut opening).is_ok();
            if inflates && OPENINGS.iter().any(|expected| opening.starts_with(expected)) {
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
