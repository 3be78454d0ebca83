//! Searches a large file as it streams past, holding only a small part of it.

use std::io::{self, Read};

use memchr::memmem;

const CHUNK_BYTES: usize = 64 << 10;

/// A cursor that only moves forwards.
pub struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// `buffer[start..end]` holds the bytes from the cursor onwards.
    start: usize,
    end: usize,
    position: u64,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), start: 0, end: 0, position: 0 }
    }

    /// Returns the cursor's offset in the file.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Returns the next `length` bytes, or fewer at the end of the file, without moving.
    pub fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        let bytes = self.fill(length)?;
        Ok(&bytes[..length.min(bytes.len())])
    }

    /// Does nothing if the cursor is past `position` already.
    pub fn skip_to(&mut self, position: u64) -> io::Result<()> {
        while self.position < position && !self.fill(1)?.is_empty() {
            self.advance(self.held_before(position));
        }
        Ok(())
    }

    pub fn skip(&mut self, length: usize) -> io::Result<()> {
        self.skip_to(self.position + length as u64)
    }

    /// Moves to the first of `needles` that starts before `limit`, and returns it. Each needle is
    /// sought only up to the best match so far, so the most frequent one should come first.
    pub fn find<'n>(&mut self, needles: &[&'n [u8]], limit: u64) -> io::Result<Option<&'n [u8]>> {
        let longest = needles.iter().map(|needle| needle.len()).max().unwrap_or(1);
        while self.position < limit && !self.fill(longest)?.is_empty() {
            let held = &self.buffer[self.start..self.end];
            // A match that starts later might be cut off, unless the file ends here.
            let certain = held.len().checked_sub(longest).map_or(held.len(), |last| last + 1);
            let (mut distance, mut found) = (certain.min(self.held_before(limit)), None);
            for &needle in needles {
                let haystack = &held[..held.len().min(distance + needle.len() - 1)];
                if let Some(at) = memmem::find(haystack, needle) {
                    (distance, found) = (at, Some(needle));
                }
            }
            self.advance(distance);
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Moves to `limit`, and calls `see` with the offset and bytes of each chunk on the way. Each
    /// chunk ends in the first `overlap` bytes of the next.
    pub fn for_each_chunk(
        &mut self,
        limit: u64,
        overlap: usize,
        mut see: impl FnMut(u64, &[u8]),
    ) -> io::Result<()> {
        while self.position < limit && !self.fill(2 * overlap + 1)?.is_empty() {
            let held = &self.buffer[self.start..self.end];
            let step = held.len().checked_sub(overlap).filter(|&step| step > overlap);
            let step = step.unwrap_or(held.len()).min(self.held_before(limit));
            see(self.position, &held[..held.len().min(step + overlap)]);
            self.advance(step);
        }
        Ok(())
    }

    fn held_before(&self, position: u64) -> usize {
        usize::try_from(position - self.position).unwrap_or(usize::MAX).min(self.end - self.start)
    }

    fn advance(&mut self, length: usize) {
        self.start += length;
        self.position += length as u64;
    }

    /// Returns all buffered bytes, which are at least `length` unless the file ends first.
    fn fill(&mut self, length: usize) -> io::Result<&[u8]> {
        if self.end - self.start < length {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            while self.end < length {
                // The buffer grows as bytes arrive, because `length` may be from a forged header.
                self.buffer.resize(self.buffer.len().max(self.end + CHUNK_BYTES), 0);
                match self.source.read(&mut self.buffer[self.end..])? {
                    0 => break,
                    count => self.end += count,
                }
            }
        }
        Ok(&self.buffer[self.start..self.end])
    }
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill(1)?.read(buffer)?;
        self.advance(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::Window;

    #[test]
    fn a_needle_is_found_wherever_the_stream_breaks() {
        let text = b"..needle...pin.needle";
        for cut in 0..=text.len() {
            let mut source = text[..cut].chain(&text[cut..]);
            let mut window = Window::new(&mut source);
            let mut found = Vec::new();
            while window.find(&[b"needle", b"pin"], u64::MAX).unwrap().is_some() {
                found.push(window.position());
                window.skip(1).unwrap();
            }
            assert_eq!(found, [2, 11, 15]);
        }
    }

    #[test]
    fn a_length_past_the_end_of_the_file_is_not_allocated() -> std::io::Result<()> {
        assert_eq!(Window::new(&mut &b"short"[..]).peek(1 << 50)?, b"short");
        Ok(())
    }
}
