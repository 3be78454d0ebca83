//! Decodes a source map that a script carries as a `data:` URL in its last comment.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

/// Base64 turns this many characters into whole bytes.
const GROUP_CHARS: usize = 4;

/// A decoder of Base64 that arrives in chunks.
#[derive(Default)]
pub struct Decoder {
    /// These characters were too few to be decoded yet.
    pending: Vec<u8>,
}

impl Decoder {
    /// Returns the bytes that `chunk` completes. Damaged text gives none.
    pub fn feed(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.pending.extend_from_slice(chunk.trim_ascii_end());
        let whole = self.pending.len() - self.pending.len() % GROUP_CHARS;
        let text = &self.pending[..whole];
        let unpadded = text.strip_suffix(b"==").or_else(|| text.strip_suffix(b"=")).unwrap_or(text);
        let bytes = BASE64_STANDARD_NO_PAD.decode(unpadded).unwrap_or_default();
        self.pending.drain(..whole);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    #[test]
    fn chunks_of_any_size_give_the_whole_map() {
        for map in [&b"{\"a\": 1}"[..], b"{\"ab\": 1}", b"{\"abc\": 1}"] {
            let text = BASE64_STANDARD.encode(map) + "\r";
            for size in 1..=text.len() {
                let mut decoder = Decoder::default();
                let chunks = text.as_bytes().chunks(size);
                assert_eq!(chunks.flat_map(|chunk| decoder.feed(chunk)).collect::<Vec<_>>(), map);
            }
        }
    }
}
