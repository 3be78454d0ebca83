//! A regular file's bytes, summed where they lie in the stream's buffer.

use std::io::{self, BufRead, Read};

use super::index::Content;
use super::read_ahead::ReadAhead;
use super::{Extractor, FileHead, python};

const HEAD_BYTES: usize = 64 << 10;

/// Sums what passes through, and keeps an error that an extractor might swallow.
pub(super) struct Body<'a> {
    stream: io::Take<&'a mut ReadAhead>,
    crc: crc32fast::Hasher,
    failure: Option<io::Error>,
}

impl<'a> Body<'a> {
    pub fn new(stream: &'a mut ReadAhead, size: u64) -> Self {
        Self { stream: stream.take(size), crc: crc32fast::Hasher::new(), failure: None }
    }

    /// Reads it to its end, and returns its fingerprint and what `extractor` kept.
    pub fn examine(
        mut self,
        path: &str,
        executable: bool,
        extractor: &dyn Extractor,
    ) -> io::Result<(Content, Option<Vec<u8>>)> {
        let size = self.stream.limit();
        let look = |head: &[u8], content: &mut dyn Read| {
            let extract = extractor.extract(&FileHead { path, size, executable, head }, content);
            (python::compiled_source_size(path, head), python::stated_version(path, head), extract)
        };
        let buffered = self.stream.fill_buf()?;
        // Most files lie whole in the buffer, and need no copy.
        let (source_size, stated_version, extract) = if buffered.len() as u64 == size {
            look(&buffered[..buffered.len().min(HEAD_BYTES)], &mut { buffered })
        } else {
            let mut head = vec![0; usize::try_from(size).map_or(HEAD_BYTES, |n| n.min(HEAD_BYTES))];
            match self.read_exact(&mut head) {
                Ok(()) => look(&head, &mut head.chain(&mut self)),
                Err(_) => (None, None, Ok(None)),
            }
        };
        let extract = extract.map_err(io::Error::other)?;
        let crc32 = self.finish(path)?;
        Ok((Content { size, crc32, source_size, stated_version, executable }, extract))
    }

    fn finish(mut self, path: &str) -> io::Result<u32> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        while let bytes @ [_, ..] = self.stream.fill_buf()? {
            let count = bytes.len();
            self.crc.update(bytes);
            self.stream.consume(count);
        }
        if self.stream.limit() > 0 {
            let message = format!("it ends inside /{}", path.escape_debug());
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        Ok(self.crc.finalize())
    }
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer).map_err(|error| {
            self.failure.get_or_insert(error);
            io::Error::other("the layer could not be read")
        })?;
        self.crc.update(&buffer[..count]);
        Ok(count)
    }
}
