//! Bounds on what an untrusted image may cost. Each sits well above what real images bring.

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
/// Archives inside an archive. A jar in a war in an ear is two deep.
pub const ARCHIVE_DEPTH: usize = 5;
/// Extractors that read one large file, counting each name that links give it.
pub const READERS_OF_A_FILE: usize = 16;

/// Large enough to make a hand-over between threads rare, small enough to stay in a core's cache.
pub(super) const CHUNK_BYTES: usize = 256 << 10;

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
    #[error("a file is linked as metadata under more than {READERS_OF_A_FILE} names")]
    Readers,
    /// No failure of a scan: [`Budget::run`](super::Budget::run) starts it again.
    #[error("other scans hold the memory that it needs")]
    Crowded,
    #[error("its scan was cancelled")]
    Cancelled,
}

/// Lets a limit travel up through the readers that a layer streams through.
impl From<Exceeded> for std::io::Error {
    fn from(exceeded: Exceeded) -> Self {
        Self::other(exceeded)
    }
}
