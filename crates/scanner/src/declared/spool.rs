//! Random access to the few files that cannot be read as a stream.

use std::io::{BufRead, BufReader, Read, Write};

use rawzip::{FileReader, ReaderAt};

use super::error::{ParseError, ParseResult};
use super::limits;

const MAX_IN_MEMORY_BYTES: u64 = 2 << 20;
const WRITE_BYTES: usize = 256 << 10;

/// A copy of a file: in memory if it is small, else in a temporary file that has no name.
pub struct Spool {
    pub bytes: Box<dyn ReaderAt>,
    pub size: u64,
}

impl Spool {
    /// Copies the first `size` bytes of `content`.
    pub fn new(content: impl Read, size: u64) -> ParseResult<Self> {
        if size <= MAX_IN_MEMORY_BYTES {
            let mut bytes = Vec::with_capacity(size.try_into().unwrap_or_default());
            let size = content.take(size).read_to_end(&mut bytes)? as u64;
            return Ok(Self { bytes: Box::new(bytes), size });
        }
        let file = tempfile::tempfile().map_err(ParseError::NoScratchSpace)?;
        let size = copy(content, size, &file)?;
        Ok(Self { bytes: Box::new(FileReader::from(file)), size })
    }

    pub fn read(&self, offset: u64, length: u64) -> ParseResult<Vec<u8>> {
        ParseError::check_entry_size(length)?;
        if offset.saturating_add(length) > self.size {
            return Err(ParseError::Malformed("it is truncated"));
        }
        let mut bytes = vec![0; length.try_into().unwrap_or_default()];
        self.bytes.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}

/// Writes the first `size` bytes of `content` to a temporary file, unless `size` is over the limit.
pub fn copy(content: impl Read, size: u64, mut file: impl Write) -> ParseResult<u64> {
    if size > limits::MAX_SPOOL_BYTES {
        return Err(ParseError::TooLarge(limits::MAX_SPOOL_BYTES >> 30, "GiB"));
    }
    let mut source = BufReader::with_capacity(WRITE_BYTES, content.take(size));
    let mut copied = 0;
    // `io::copy` would not say which side failed.
    while let chunk @ [_, ..] = source.fill_buf()? {
        file.write_all(chunk).map_err(ParseError::NoScratchSpace)?;
        let length = chunk.len();
        source.consume(length);
        copied += length as u64;
    }
    Ok(copied)
}
