//! Reads catalogues and files of statements as text, with a limit on their size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;

use super::error::{Error, Malformed};
use crate::text::decode;

/// This is six times the size of EPSS, the largest input.
const MAX_BYTES: usize = 64 << 20;

pub fn parse_file<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, Malformed>,
) -> Result<T, Error> {
    let bytes = File::open(path).map_err(Malformed::from).and_then(read_bounded);
    bytes
        .and_then(|bytes| parse_bytes(&bytes, parse))
        .map_err(|cause| Error::File { path: path.to_owned(), cause })
}

/// `bytes` may be gzipped.
pub fn parse_bytes<T>(
    bytes: &[u8],
    parse: impl FnOnce(&str) -> Result<T, Malformed>,
) -> Result<T, Malformed> {
    let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
    let bytes = if is_gzip { read_bounded(MultiGzDecoder::new(bytes))? } else { bytes.to_vec() };
    parse(&decode(bytes).map_err(|error| Malformed(error.to_string()))?)
}

pub fn read_bounded(source: impl Read) -> Result<Vec<u8>, Malformed> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(Malformed(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Parses a date or a time. A date means the start of that day, and the default zone is UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, Malformed> {
    let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    // People write `9999-12-31` for "never", which is a day past the last timestamp.
    let is_never = || Pieces::parse(text).is_ok_and(|it| it.date().year() == 9999);
    let time = text.parse().or_else(in_utc).ok().or_else(|| is_never().then_some(Timestamp::MAX));
    time.ok_or_else(|| Malformed(format!("{text:?} is no date like 2030-12-31")))
}
