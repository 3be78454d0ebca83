//! Unpacks a publisher's file by the ending of its name.

use std::io::Read;
use std::path::Path;

use crate::advisory::publisher::Error;

pub fn unpacked<'a>(name: &str, bytes: impl Read + 'a) -> Result<Box<dyn Read + 'a>, Error> {
    Ok(match Path::new(name).extension().and_then(|ending| ending.to_str()) {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        Some("zst") => Box::new(zstd::Decoder::new(bytes).map_err(Error::unreadable)?),
        Some("bz2") => Box::new(bzip2::read::MultiBzDecoder::new(bytes)),
        Some("xml" | "tar") => Box::new(bytes),
        _ => return Err(Error::invalid(format!("{name} is not packed with gzip, zstd or bzip2"))),
    })
}
