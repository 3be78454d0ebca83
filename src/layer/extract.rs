//! The seam between the streaming pass and whoever understands the files in it.

use std::io::{self, Read};

use super::Node;

/// What is known of a regular file before its contents stream past.
#[derive(Debug, Clone, Copy)]
pub struct FileHead<'a> {
    /// Relative to the image's root, without `.` or `..`.
    pub path: &'a str,
    pub size: u64,
    pub executable: bool,
    /// The first 64 KiB, or the whole file if it is smaller.
    pub head: &'a [u8],
}

/// Takes what is worth keeping from files as they stream past.
pub trait Extractor: Sync {
    /// Part of the cache key: it changes whenever `extract` would answer differently.
    fn version(&self) -> &str;

    /// Whether a link at `path` is worth reading its layer again, if its target went unread.
    fn follows_link(&self, path: &str) -> bool;

    /// Called for every regular file, so it must decline fast. `content` starts at the first byte
    /// and need not be drained. Errors of the stream itself fail the layer whatever this returns.
    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
    ) -> Result<Option<Vec<u8>>, NoScratchSpace>;
}

/// A fault of this machine rather than of the file, so it fails the layer and nothing is cached.
#[derive(Debug, thiserror::Error)]
#[error("a temporary file could not be written in TMPDIR: {0}")]
pub struct NoScratchSpace(pub io::Error);

/// What an [`Extractor`] kept of one file of the image.
#[derive(Debug, Clone)]
pub struct Extracted<'t> {
    pub path: String,
    pub node: Node<'t>,
    pub bytes: &'t [u8],
    /// A later layer removed the file and put nothing in its place.
    pub deleted: bool,
}

/// A wanted link whose target streamed past unread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnreadLink {
    /// The layer that holds the target.
    pub layer: usize,
    pub(super) entry: u32,
    pub(super) path: String,
}
