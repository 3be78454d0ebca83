//! Limits on what untrusted metadata may cost. Exceeding one makes the inventory incomplete.

pub use crate::layer::limits::MAX_ARCHIVE_DEPTH;

const MIB: u64 = 1 << 20;

/// This limits a metadata file that is read whole. A full desktop's dpkg database has 5 MiB.
pub const MAX_METADATA_BYTES: u64 = 32 * MIB;
/// This limits the list that cargo-auditable embeds in a program. It allows over 10,000 crates.
pub const MAX_CRATE_LIST_BYTES: u64 = 4 * MIB;
/// This limits one name, version or licence.
pub const MAX_FIELD_BYTES: usize = 1024;
/// A package keeps at most this many names that it requires, and as many that it provides.
pub const MAX_RELATIONS: usize = 10_000;
/// One file may name this many packages.
pub const MAX_PACKAGES_IN_FILE: usize = 50_000;
/// This limits the paths and licences that one file names. It allows over a million paths.
pub const MAX_PARSED_FILE_BYTES: u64 = 128 * MIB;
/// One JSON file may have this many values and objects. The shortest of each takes a hundred times
/// its length in memory once it is parsed.
pub const MAX_JSON_VALUES: usize = 1_000_000;
pub const MAX_JSON_OBJECTS: usize = 200_000;
/// This limits a manifest's field that may be of any type. Some hold a licence's whole text.
pub const MAX_JSON_FIELD_BYTES: usize = 256 << 10;
/// One image may have this many packages.
pub const MAX_PACKAGES: usize = 200_000;
/// A package takes this many bytes by the end of a scan, not counting its files.
pub const PACKAGE_MEMORY: usize = 2048;
/// This limits one image's parsed metadata and owned files. Each link to a metadata file counts
/// again.
pub const MAX_IMAGE_BYTES: u64 = 512 * MIB;
/// This limits an rpm database or Java archive, which is copied to a temporary file to be read.
pub const MAX_SPOOL_BYTES: u64 = 4096 * MIB;
/// An archive may inflate to this multiple of its size, plus the allowance.
pub const MAX_ARCHIVE_EXPANSION: u64 = 20;
pub const ARCHIVE_ALLOWANCE: u64 = MIB;
/// A tarball may expand further than a zip archive, because it is inflated whole and may hold text.
pub const MAX_TARBALL_EXPANSION: u64 = 200;
pub const TARBALL_ALLOWANCE: u64 = 256 * MIB;
/// This limits a zip archive whose name and first entries do not look like Java's. If it is larger,
/// only the names in its directory are read.
pub const MAX_PLAIN_ZIP_BYTES: u64 = 512 * MIB;
/// In one zip archive, this many entries without an archive's name have their first bytes read, in
/// case they are archives.
pub const MAX_PROBED_MEMBERS: usize = 10_000;
