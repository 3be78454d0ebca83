//! Bounds on what an untrusted image may cost. Each sits well above what real images bring.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const UNPACKED_BYTES: u64 = 128 * GIB;
/// Real images expand less than tenfold. The allowance is for a preallocated file of zeros.
pub const EXPANSION_RATIO: u64 = 200;
pub const EXPANSION_ALLOWANCE: u64 = 4 * GIB;
/// Files, folders and links, which at this limit take about 400 MiB.
pub const ENTRIES: usize = 4_000_000;
/// Linux's `PATH_MAX`: a runtime could not unpack a longer one.
pub const PATH_BYTES: usize = 4096;
pub const PATH_DEPTH: usize = 256;
/// Long names and PAX records of one entry, which the tar reader buffers whole.
pub const HEADER_BYTES: u64 = MIB;
/// Names and extracted metadata together.
pub const INDEX_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Exceeded {
    #[error("it holds more than the limit of {} GiB", UNPACKED_BYTES / GIB)]
    UnpackedBytes,
    #[error("it expands more than {EXPANSION_RATIO} times, like a compression bomb")]
    Expansion,
    #[error("it holds more than the limit of {ENTRIES} entries")]
    Entries,
    #[error("a path is over the limit of {PATH_BYTES} bytes or {PATH_DEPTH} folders")]
    Path,
    #[error("an entry's headers are over the limit of {} MiB", HEADER_BYTES / MIB)]
    Header,
    #[error("its names and package metadata are over the limit of {} MiB", INDEX_BYTES >> 20)]
    Index,
}

/// What an image's layers have cost so far. They share it, or many small ones could add up.
#[derive(Debug, Default)]
pub struct Budget {
    received: AtomicU64,
    unpacked: AtomicU64,
    entries: AtomicUsize,
    index_bytes: AtomicUsize,
}

impl Budget {
    pub(super) fn receive(&self, bytes: usize) {
        self.received.fetch_add(bytes as u64, Relaxed);
    }

    pub(super) fn unpack(&self, bytes: usize) -> Result<(), Exceeded> {
        let unpacked = self.unpacked.fetch_add(bytes as u64, Relaxed) + bytes as u64;
        if unpacked > EXPANSION_ALLOWANCE + self.received.load(Relaxed) * EXPANSION_RATIO {
            return Err(Exceeded::Expansion);
        }
        if unpacked > UNPACKED_BYTES { Err(Exceeded::UnpackedBytes) } else { Ok(()) }
    }

    pub(super) fn keep(&self, entries: usize, bytes: usize) -> Result<(), Exceeded> {
        if self.entries.fetch_add(entries, Relaxed) + entries > ENTRIES {
            return Err(Exceeded::Entries);
        }
        let kept = self.index_bytes.fetch_add(bytes, Relaxed) + bytes;
        if kept > INDEX_BYTES { Err(Exceeded::Index) } else { Ok(()) }
    }
}

/// Lets a limit travel up through the readers that a layer streams through.
impl From<Exceeded> for std::io::Error {
    fn from(exceeded: Exceeded) -> Self {
        Self::other(exceeded)
    }
}
