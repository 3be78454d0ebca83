//! Files and downloads, as text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::error::{Error, Malformed};
use crate::text::without_bom;

/// Six times EPSS, the largest of them.
const MAX_BYTES: usize = 64 << 20;

pub(super) fn parse_file<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, Malformed>,
) -> Result<T, Error> {
    let bytes = File::open(path).map_err(Malformed::from).and_then(read_bounded);
    bytes
        .and_then(|bytes| parse_bytes(&bytes, parse))
        .map_err(|cause| Error::File { path: path.to_owned(), cause })
}

/// `bytes` may be gzipped.
pub(super) fn parse_bytes<T>(
    bytes: &[u8],
    parse: impl FnOnce(&str) -> Result<T, Malformed>,
) -> Result<T, Malformed> {
    let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
    let inflated = is_gzip.then(|| read_bounded(MultiGzDecoder::new(bytes))).transpose()?;
    let text = str::from_utf8(without_bom(inflated.as_deref().unwrap_or(bytes)));
    let text = text.ok().filter(|text| !text.contains('\0'));
    parse(text.ok_or_else(|| Malformed("it is not UTF-8 text".into()))?)
}

pub(super) fn read_bounded(source: impl Read) -> Result<Vec<u8>, Malformed> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(Malformed(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// A date is its first moment, and a time without a zone is UTC.
pub(super) fn parse_time(text: &str) -> Result<Timestamp, Malformed> {
    let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    text.parse()
        .or_else(in_utc)
        .map_err(|_| Malformed(format!("{text:?} is no date like 2030-12-31")))
}
