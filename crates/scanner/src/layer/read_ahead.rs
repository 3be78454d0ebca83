//! Runs a reader on a thread of its own, so that the stages of one layer overlap.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread::Scope;

use super::limits::CHUNK_BYTES;

const CHUNKS_AHEAD: usize = 3;

pub(super) struct ReadAhead {
    filled: Receiver<io::Result<Vec<u8>>>,
    spent: Sender<Vec<u8>>,
    chunk: Vec<u8>,
    consumed: usize,
}

impl ReadAhead {
    /// The thread ends at the end of `source`, at its first error, or when this is dropped.
    pub fn spawn<'scope>(
        scope: &'scope Scope<'scope, '_>,
        mut source: impl Read + Send + 'scope,
    ) -> Self {
        let (send_filled, filled) = sync_channel(CHUNKS_AHEAD);
        let (spent, receive_spent) = channel();
        scope.spawn(move || {
            loop {
                let chunk = fill(&mut source, receive_spent.try_recv().unwrap_or_default());
                let last = !matches!(&chunk, Ok(bytes) if bytes.len() == CHUNK_BYTES);
                if send_filled.send(chunk).is_err() || last {
                    break;
                }
            }
        });
        Self { filled, spent, chunk: Vec::new(), consumed: 0 }
    }
}

/// This avoids `read_to_end`, whose small first reads would keep a decoder off its fast path.
fn fill(source: &mut impl Read, mut chunk: Vec<u8>) -> io::Result<Vec<u8>> {
    chunk.resize(CHUNK_BYTES, 0);
    let mut length = 0;
    while length < CHUNK_BYTES {
        match source.read(&mut chunk[length..])? {
            0 => break,
            count => length += count,
        }
    }
    chunk.truncate(length);
    Ok(chunk)
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.chunk.len()
            && let Ok(next) = self.filled.recv()
        {
            let previous = std::mem::replace(&mut self.chunk, next?);
            self.consumed = 0;
            // The thread is gone after the last chunk, and then wants no buffer back.
            self.spent.send(previous).ok();
        }
        Ok(&self.chunk[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
