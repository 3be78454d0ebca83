//! Packs values as JSON compressed with zstd.

use std::io::{self, BufReader, BufWriter, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Larger values are streamed, and never held whole as JSON.
pub const MAX_IN_MEMORY_BYTES: usize = 1 << 20;

pub fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    // Higher levels gain little on inventories, and take several times the memory.
    let mut writer = BufWriter::new(zstd::Encoder::new(Vec::new(), 1)?);
    serde_json::to_writer(&mut writer, value)?;
    writer.into_inner()?.finish()
}

/// Fails if the JSON is longer than `max_bytes`.
pub fn unpack_within<T: DeserializeOwned>(packed: &[u8], max_bytes: u64) -> io::Result<T> {
    let (mut json, mut start) = (zstd::Decoder::with_buffer(packed)?.take(max_bytes), Vec::new());
    // Parsing from memory is twice as fast as from a stream, which is kept for large values.
    if (&mut json).take(MAX_IN_MEMORY_BYTES as u64).read_to_end(&mut start)? < MAX_IN_MEMORY_BYTES {
        return Ok(serde_json::from_slice(&start)?);
    }
    Ok(serde_json::from_reader(BufReader::new(start.chain(json)))?)
}
