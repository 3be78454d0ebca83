//! Bounds on what an untrusted image may cost. Each sits well above what real images bring.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const UNPACKED_BYTES: u64 = 128 * GIB;
/// Real images expand less than tenfold. The allowance is for a preallocated file of zeros.
pub const EXPANSION_RATIO: u64 = 200;
pub const EXPANSION_ALLOWANCE: u64 = 4 * GIB;
/// Files, folders and links, which at this limit take about 450 MiB.
pub const ENTRIES: usize = 4_000_000;
/// Linux's `PATH_MAX`: a runtime could not unpack a longer one.
pub const PATH_BYTES: usize = 4096;
pub const PATH_DEPTH: usize = 256;
/// Long names and PAX records of one entry, which the tar reader buffers whole.
pub const HEADER_BYTES: u64 = MIB;
/// Names and extracted metadata together.
pub const INDEX_BYTES: usize = 256 << 20;

/// What an entry costs by the end of a scan: in its index, in the tree and in tables beside it.
const ENTRY_MEMORY: usize = 128;
/// The zstd library's own default, and the most that its command line writes unasked.
const ZSTD_WINDOW_BYTES: usize = 128 << 20;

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
    #[error("it needs more than the {} MiB of memory that one scan may use", .0 >> 20)]
    Memory(usize),
}

/// What an image's layers have cost so far. They share it, or many small ones could add up.
#[derive(Debug, Default)]
pub struct Budget {
    received: AtomicU64,
    unpacked: AtomicU64,
    entries: AtomicUsize,
    index_bytes: AtomicUsize,
    memory_limit: Option<usize>,
}

impl Budget {
    /// Also refuses an image whose scan would, by estimate, take more than `memory_limit` bytes.
    pub fn new(memory_limit: Option<usize>) -> Self {
        Self { memory_limit, ..Self::default() }
    }

    /// What the layers leave of the memory limit.
    pub fn memory_left(&self) -> usize {
        self.memory_limit.map_or(usize::MAX, |limit| limit.saturating_sub(self.memory_used()))
    }

    pub fn out_of_memory(&self) -> Exceeded {
        Exceeded::Memory(self.memory_limit.unwrap_or(ZSTD_WINDOW_BYTES))
    }

    /// A few layers' windows exist at once, but are gone before the tree is built.
    pub(super) fn zstd_window_log(&self) -> u32 {
        let share = self.memory_limit.map_or(usize::MAX, |limit| limit / 5);
        share.clamp(1 << 20, ZSTD_WINDOW_BYTES).ilog2()
    }

    fn memory_used(&self) -> usize {
        self.entries.load(Relaxed) * ENTRY_MEMORY + self.index_bytes.load(Relaxed)
    }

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
        if self.index_bytes.fetch_add(bytes, Relaxed) + bytes > INDEX_BYTES {
            return Err(Exceeded::Index);
        }
        if self.memory_left() == 0 { Err(self.out_of_memory()) } else { Ok(()) }
    }
}

/// Lets a limit travel up through the readers that a layer streams through.
impl From<Exceeded> for std::io::Error {
    fn from(exceeded: Exceeded) -> Self {
        Self::other(exceeded)
    }
}
