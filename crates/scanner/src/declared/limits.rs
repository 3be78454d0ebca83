//! Bounds on what untrusted metadata may cost. Passing one makes the inventory incomplete.

pub use crate::layer::limits::ARCHIVE_DEPTH;

const MIB: u64 = 1 << 20;

/// One metadata file that is read whole. The dpkg database of a full desktop has 5 MiB.
pub const METADATA_BYTES: u64 = 32 * MIB;
/// What cargo-auditable embeds in a program, which is room for over 10,000 crates.
pub const CRATE_LIST_BYTES: u64 = 4 * MIB;
/// One name, version or licence.
pub const FIELD_BYTES: usize = 1024;
/// The names kept of those that one package requires, or provides.
pub const RELATIONS: usize = 10_000;
/// Packages named by one file.
pub const PACKAGES_IN_FILE: usize = 50_000;
/// The paths and licences that one file names, which is room for over a million paths.
pub const FACT_BYTES: u64 = 128 * MIB;
/// In one JSON file. Parsed, the shortest of each takes a hundred times its length.
pub const JSON_VALUES: usize = 1_000_000;
pub const JSON_OBJECTS: usize = 200_000;
/// A manifest's field that may be of any type. Some hold a licence's whole text.
pub const JSON_FIELD_BYTES: usize = 256 << 10;
/// Packages in one image.
pub const PACKAGES: usize = 200_000;
/// What a package costs by the end of a scan, without its files.
pub const PACKAGE_MEMORY: usize = 2048;
/// Facts and owned files of one image, counting each link to a metadata file anew.
pub const IMAGE_BYTES: u64 = 512 * MIB;
/// One rpm database or Java archive, which is copied to a temporary file while it is read.
pub const SPOOL_BYTES: u64 = 4096 * MIB;
/// What is inflated from an archive, as a multiple of its size, beyond the allowance.
pub const ARCHIVE_EXPANSION: u64 = 20;
pub const ARCHIVE_ALLOWANCE: u64 = MIB;
/// The same for a tarball, which is inflated whole and may hold text.
pub const TARBALL_EXPANSION: u64 = 200;
pub const TARBALL_ALLOWANCE: u64 = 256 * MIB;
/// A zip archive whose name and first entries are not Java's. Of a larger one, only the names in
/// its directory are read.
pub const PLAIN_ZIP_BYTES: u64 = 512 * MIB;
/// The entries of one zip archive whose first bytes are read although no archive is named so.
pub const PROBED_MEMBERS: usize = 10_000;
