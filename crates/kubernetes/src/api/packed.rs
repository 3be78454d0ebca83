//! Packs values as JSON compressed with zstd, and encodes bytes as text for a field or annotation.

use std::io::{self, BufReader, BufWriter, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_EXPANDED_BYTES: u64 = 1 << 30;
/// Only a crafted text can fit in one object and expand to anything near this size.
const MAX_EXPANDED_TEXT_BYTES: usize = 16 << 20;
/// Texts are small and stored many times over, so a high compression level is worth its cost.
const TEXT_LEVEL: i32 = 9;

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

/// Compresses with zstd and encodes in Base64. Returns `None` if the text is longer than `limit`.
pub(super) fn to_text(bytes: &[u8], limit: usize) -> Option<String> {
    if bytes.len() > MAX_EXPANDED_TEXT_BYTES {
        return None;
    }
    let text = BASE64_STANDARD.encode(zstd::bulk::compress(bytes, TEXT_LEVEL).ok()?);
    (text.len() <= limit).then_some(text)
}

pub(super) fn from_text(text: &str) -> io::Result<Vec<u8>> {
    let compressed = BASE64_STANDARD.decode(text).map_err(io::Error::other)?;
    let stated = zstd::zstd_safe::get_frame_content_size(&compressed).ok().flatten();
    let size = stated.and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX);
    zstd::bulk::decompress(&compressed, size.min(MAX_EXPANDED_TEXT_BYTES))
}
