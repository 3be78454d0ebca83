//! Values as JSON compressed with zstd.

use std::io::{self, BufReader, BufWriter, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_EXPANDED_BYTES: u64 = 1 << 30;

pub fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    // Higher levels gain little on inventories, and take several times the memory.
    let mut writer = BufWriter::new(zstd::Encoder::new(Vec::new(), 1)?);
    serde_json::to_writer(&mut writer, value)?;
    writer.into_inner()?.finish()
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> io::Result<T> {
    let json = zstd::Decoder::with_buffer(packed)?.take(MAX_EXPANDED_BYTES);
    Ok(serde_json::from_reader(BufReader::new(json))?)
}
