//! Limits on what an untrusted image may cost. Each is well above what real images need.

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const MAX_UNPACKED_BYTES: u64 = 128 * GIB;
/// Real images expand less than tenfold. The allowance is for a preallocated file of zeros.
pub const MAX_EXPANSION_RATIO: u64 = 200;
pub const EXPANSION_ALLOWANCE_BYTES: u64 = 4 * GIB;
/// Files, folders and links all count. At this limit they take about 450 MiB.
pub const MAX_ENTRIES: usize = 4_000_000;
/// This is Linux's `PATH_MAX`: a runtime could not unpack a longer path.
pub const MAX_PATH_BYTES: usize = 4096;
pub const MAX_PATH_DEPTH: usize = 256;
/// Limits the long names and PAX records of one entry, which the tar reader buffers whole.
pub const MAX_TAR_HEADER_BYTES: u64 = MIB;
/// Names and extracted metadata count together.
pub const MAX_INDEX_BYTES: usize = 256 << 20;
/// Limits how deeply archives nest. A jar in a war in an ear is two deep.
pub const MAX_ARCHIVE_DEPTH: usize = 5;
/// Limits the extractors that read one large file. Each counts once for each name that links give
/// the file.
pub const MAX_READERS_PER_FILE: usize = 16;

/// A chunk is large enough to make hand-overs between threads rare, and small enough to stay in a
/// core's cache.
pub(super) const CHUNK_BYTES: usize = 256 << 10;

/// Why a scan had to stop: it exceeded a limit, must give back its memory, or was cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Exceeded {
    #[error("it holds more than the limit of {} GiB", MAX_UNPACKED_BYTES / GIB)]
    UnpackedBytes,
    #[error("it expands more than {MAX_EXPANSION_RATIO} times, like a compression bomb")]
    Expansion,
    #[error("it holds more than the limit of {MAX_ENTRIES} entries")]
    Entries,
    #[error("a path is over the limit of {MAX_PATH_BYTES} bytes or {MAX_PATH_DEPTH} folders")]
    Path,
    #[error("an entry's headers are over the limit of {} MiB", MAX_TAR_HEADER_BYTES / MIB)]
    Header,
    #[error("its names and package metadata are over the limit of {} MiB", MAX_INDEX_BYTES >> 20)]
    Index,
    #[error("it needs more than the {} MiB of memory that one scan may use", .0 >> 20)]
    Memory(usize),
    #[error("a file is linked as metadata under more than {MAX_READERS_PER_FILE} names")]
    Readers,
    /// The scan has not failed: [`Budget::run`](super::Budget::run) starts it again.
    #[error("other scans hold the memory that it needs")]
    Crowded,
    #[error("its scan was cancelled")]
    Cancelled,
}

/// Wraps the error so that it can pass through the readers that a layer streams through.
impl From<Exceeded> for std::io::Error {
    fn from(exceeded: Exceeded) -> Self {
        Self::other(exceeded)
    }
}
