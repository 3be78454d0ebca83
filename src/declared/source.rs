//! A file on its way to its reader.
//!
//! A crafted file can take a hundred times its size while it is parsed, and many layers stream at
//! once. So large files take turns, across all of the process's scans. A turn starts only when the
//! file has arrived, so that nobody waits for another's registry.

use std::io::Read;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::damage::Damage;
use super::json::parse_json;
use super::limits;
use super::spool::{self, Spool};
use super::text::{decode, read_bytes};
use crate::layer::FileHead;

/// Nearly all metadata is smaller, and is parsed without waiting.
const LARGE_BYTES: u64 = 256 << 10;

static TURN: Mutex<()> = Mutex::new(());

/// Keeps its turn until it is dropped.
pub struct Source<'a> {
    pub file: FileHead<'a>,
    /// For readers that search a file as it passes, and hold little of it.
    pub stream: &'a mut dyn Read,
    turn: Option<MutexGuard<'static, ()>>,
}

impl<'a> Source<'a> {
    pub fn new(file: FileHead<'a>, stream: &'a mut dyn Read) -> Self {
        Self { file, stream, turn: None }
    }

    pub fn text(&mut self) -> Result<String, Damage> {
        let bytes = read_bytes(&mut self.stream, limits::METADATA_BYTES)?;
        self.arrived();
        Ok(decode(&bytes))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, Damage> {
        parse_json(&self.text()?)
    }

    /// For a file whose size says nothing of what it holds.
    pub fn compressed(&mut self) -> Result<Vec<u8>, Damage> {
        let bytes = read_bytes(&mut self.stream, limits::METADATA_BYTES)?;
        self.take_turn();
        Ok(bytes)
    }

    pub fn spool(&mut self) -> Result<Spool, Damage> {
        let spool = Spool::new(&mut self.stream, self.file.size)?;
        self.arrived();
        Ok(spool)
    }

    /// For a library that opens files by name.
    pub fn named_copy(&mut self) -> Result<NamedTempFile, Damage> {
        let copy = NamedTempFile::new().map_err(Damage::NoScratchSpace)?;
        spool::copy(&mut self.stream, self.file.size, copy.as_file())?;
        self.arrived();
        Ok(copy)
    }

    fn arrived(&mut self) {
        if self.file.size > LARGE_BYTES {
            self.take_turn();
        }
    }

    fn take_turn(&mut self) {
        self.turn.get_or_insert_with(|| TURN.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use super::{FileHead, LARGE_BYTES, Source};

    #[test]
    fn only_a_large_or_compressed_file_takes_a_turn_however_it_is_read() {
        let takes_turn = |size, read: fn(&mut Source<'_>) -> bool| {
            let mut stream = io::repeat(b' ').take(size);
            let file = FileHead { path: "a", size, executable: false, head: &[] };
            let mut source = Source::new(file, &mut stream);
            assert!(source.turn.is_none() && read(&mut source));
            source.turn.is_some()
        };
        for (size, expected) in [(LARGE_BYTES, false), (LARGE_BYTES + 1, true)] {
            assert_eq!(takes_turn(size, |source| source.text().is_ok()), expected);
            assert_eq!(takes_turn(size, |source| source.spool().is_ok()), expected);
            assert_eq!(takes_turn(size, |source| source.named_copy().is_ok()), expected);
        }
        assert!(takes_turn(1, |source| source.compressed().is_ok()));
    }
}
