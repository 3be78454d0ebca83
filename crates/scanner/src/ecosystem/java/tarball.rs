//! Streams the files of a tarball that is stored in an image.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::format::Format;
use crate::declared::{ParseError, ParseResult, limits};
use crate::layer::limits::MAX_TAR_HEADER_BYTES;
use crate::layer::{Budget, FileHead, Inflated, clean_path, split_path};

/// This is enough for a launch script and the first zip entries after it.
const HEAD_BYTES: u64 = 32 << 10;
/// This window is enough for every zstd level except `--ultra`.
const ZSTD_WINDOW_LOG: u32 = 23;

pub fn for_each_file(
    format: Format,
    content: &mut dyn Read,
    size: u64,
    budget: &Budget,
    mut visit: impl FnMut(&FileHead<'_>, &mut dyn Read) -> ParseResult,
) -> ParseResult {
    let mut window = budget.reservation();
    let stream: Box<dyn Read + '_> = match format {
        Format::GzippedTar => Box::new(MultiGzDecoder::new(content)),
        Format::ZstdTar => {
            window.grow(1 << ZSTD_WINDOW_LOG)?;
            let mut decoder = zstd::Decoder::new(content)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => Box::new(content),
    };
    let max_bytes = limits::TARBALL_ALLOWANCE + size.saturating_mul(limits::MAX_TARBALL_EXPANSION);
    let mut archive = tar::Archive::new(Inflated { stream, budget }.take(max_bytes));
    let result = visit_entries(&mut archive, &mut visit);
    if archive.into_inner().limit() == 0 {
        return Err(ParseError::TooLarge(
            limits::MAX_TARBALL_EXPANSION,
            "times its size when unpacked",
        ));
    }
    result
}

/// The entries are read raw, because the tar reader would buffer a long name of any size.
fn visit_entries(
    archive: &mut tar::Archive<impl Read>,
    visit: &mut impl FnMut(&FileHead<'_>, &mut dyn Read) -> ParseResult,
) -> ParseResult {
    let (mut long_name, mut path, mut head) = (None, String::new(), Vec::new());
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        let is_name = kind.is_gnu_longname() || kind.is_pax_local_extensions();
        head.clear();
        (&mut entry)
            .take(if is_name { MAX_TAR_HEADER_BYTES } else { HEAD_BYTES })
            .read_to_end(&mut head)?;
        if kind.is_gnu_longname() {
            long_name = head.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
        } else if is_name {
            let mut records = tar::PaxExtensions::new(&head).flatten();
            let name = records.find(|record| record.key_bytes() == b"path");
            long_name = name.map(|record| record.value_bytes().to_vec());
        } else {
            let name = long_name.take().unwrap_or_else(|| entry.path_bytes().into_owned());
            if clean_path(&name, &mut path).is_err() {
                clean_path(&entry.path_bytes(), &mut path)?;
            }
            // macOS archives each file's attributes under its name with this prefix.
            if kind.is_file() && !split_path(&path).1.starts_with("._") {
                let file = FileHead { path: &path, size, executable: false, head: &head };
                visit(&file, &mut head.chain(entry))?;
            }
        }
    }
    Ok(())
}
