//! Packs the values that reports store, and encodes bytes as text for a field or annotation.

use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use layerprint_protocol::packed::pack;
use layerprint_protocol::packed::{MAX_IN_MEMORY_BYTES, unpack_within};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_EXPANDED_BYTES: u64 = 1 << 30;
/// Only a crafted text can fit in one object and expand to anything near this size.
const MAX_EXPANDED_TEXT_BYTES: usize = 16 << 20;
/// Small values are stored many times over, so a high compression level is worth its cost.
const TIGHT_LEVEL: i32 = 9;

/// Works like [`pack`], and spends time to save a sixth of the bytes if the value is not large.
pub(super) fn pack_tightly(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut buffer = vec![0; MAX_IN_MEMORY_BYTES];
    let mut room = &mut buffer[..];
    if serde_json::to_writer(&mut room, value).is_err() {
        return pack(value);
    }
    let length = MAX_IN_MEMORY_BYTES - room.len();
    zstd::bulk::compress(&buffer[..length], TIGHT_LEVEL)
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> io::Result<T> {
    unpack_within(packed, MAX_EXPANDED_BYTES)
}

/// Compresses with zstd and encodes in Base64. Returns `None` if the text is longer than `limit`.
pub(super) fn to_text(bytes: &[u8], limit: usize) -> Option<String> {
    if bytes.len() > MAX_EXPANDED_TEXT_BYTES {
        return None;
    }
    let text = BASE64_STANDARD.encode(zstd::bulk::compress(bytes, TIGHT_LEVEL).ok()?);
    (text.len() <= limit).then_some(text)
}

pub(super) fn from_text(text: &str) -> io::Result<Vec<u8>> {
    let compressed = BASE64_STANDARD.decode(text).map_err(io::Error::other)?;
    let stated = zstd::zstd_safe::get_frame_content_size(&compressed).ok().flatten();
    let size = stated.and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX);
    zstd::bulk::decompress(&compressed, size.min(MAX_EXPANDED_TEXT_BYTES))
}
