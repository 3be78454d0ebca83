//! Finds the NUL-terminated strings in a stream of bytes.
//!
//! Every program in an image passes through here, and on arm64 all of its code too. So bytes are
//! classed sixteen at a time, and only the end of a string costs a branch.

use wide::u8x16;

/// Only the end of a longer string is kept.
const MAX_STRING_BYTES: usize = 1024;
const MIN_STRING_BYTES: usize = 4;
const BLOCK_BYTES: usize = u64::BITS as usize;

/// A scanner for C strings. Its results do not depend on how the stream is cut into chunks.
#[derive(Default)]
pub struct CStrings {
    /// The last chunk ended with this text.
    unfinished: Vec<u8>,
}

impl CStrings {
    /// Calls `found` with each string that ends in `chunk`, and the offset of its NUL.
    pub fn feed(&mut self, chunk: &[u8], mut found: impl FnMut(&[u8], usize)) {
        let first = chunk.iter().position(|&byte| !is_text(byte));
        self.keep(&chunk[..first.unwrap_or(chunk.len())]);
        let Some(first) = first else { return };
        if chunk[first] == 0 && self.unfinished.len() >= MIN_STRING_BYTES {
            found(&self.unfinished, first);
        }

        let (blocks, rest) = chunk[first..].as_chunks::<BLOCK_BYTES>();
        let mut last = [b' '; BLOCK_BYTES];
        last[..rest.len()].copy_from_slice(rest);
        let (mut base, mut start, mut text_before) = (first, first, 0);
        for block in blocks.iter().chain([&last]) {
            let (text, zeros) = masks(block);
            let after_text = |distance: u32| text << distance | text_before >> (64 - distance);
            let mut ends = zeros & after_text(1) & after_text(2) & after_text(3) & after_text(4);
            let after_last = |gaps: u64| {
                if gaps == 0 { start } else { base + BLOCK_BYTES - gaps.leading_zeros() as usize }
            };
            while ends != 0 {
                let end = base + ends.trailing_zeros() as usize;
                let from = after_last(!text & !ends & (ends - 1));
                found(&chunk[from.max(end.saturating_sub(MAX_STRING_BYTES))..end], end);
                ends &= ends - 1;
            }
            (start, text_before) = (after_last(!text), text);
            base += BLOCK_BYTES;
        }
        self.unfinished.clear();
        self.keep(&chunk[start..]);
    }

    fn keep(&mut self, text: &[u8]) {
        self.unfinished.extend_from_slice(&text[text.len().saturating_sub(MAX_STRING_BYTES)..]);
        self.unfinished.drain(..self.unfinished.len().saturating_sub(MAX_STRING_BYTES));
    }
}

fn is_text(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' '..=127)
}

/// Returns two bit masks: of the bytes that pass [`is_text`], and of those that are NUL.
fn masks(block: &[u8; BLOCK_BYTES]) -> (u64, u64) {
    let (mut text, mut zeros) = (0, 0);
    for &lanes in block.as_chunks().0.iter().rev() {
        let bytes = u8x16::from_array(lanes);
        let within =
            |first: u8, last: u8| (bytes - u8x16::splat(first)).simd_le(u8x16::splat(last - first));
        text = text << 16 | u64::from((within(b'\t', b'\r') | within(b' ', 127)).to_bitmask());
        zeros = zeros << 16 | u64::from(bytes.simd_eq(u8x16::splat(0)).to_bitmask());
    }
    (text, zeros)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plainly(bytes: &[u8]) -> Vec<(Vec<u8>, usize)> {
        let is_text = |byte: &&u8| is_text(**byte);
        let strings = memchr::memchr_iter(0, bytes).map(|end| {
            let length =
                bytes[..end].iter().rev().take(MAX_STRING_BYTES).take_while(is_text).count();
            (bytes[end - length..end].to_vec(), end)
        });
        strings.filter(|(text, _)| text.len() >= MIN_STRING_BYTES).collect()
    }

    #[test]
    fn any_chunks_give_what_a_plain_search_of_the_whole_gives() {
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..200 {
            let mut bytes = Vec::new();
            for _ in 0..40 {
                let longest = [3, 8, 100, 1500][random.usize(..4)];
                bytes.extend((0..random.usize(..longest)).map(|_| random.u8(b' '..=b'~')));
                bytes.push(if random.bool() { 0 } else { random.u8(..) });
            }
            let (mut strings, mut found, mut position) = (CStrings::default(), Vec::new(), 0);
            for chunk in bytes.chunks([1, 7, 64, 65, 4096][random.usize(..5)]) {
                strings.feed(chunk, |text, end| found.push((text.to_vec(), position + end)));
                position += chunk.len();
            }
            assert_eq!(found, plainly(&bytes));
        }
    }
}
