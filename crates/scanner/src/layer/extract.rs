//! The seam between the streaming pass and whoever understands the files in it.

use std::io::{self, Read};

use super::{LayerIndex, Members, Node};

/// What is known of a regular file before its contents stream past.
#[derive(Debug, Clone, Copy)]
pub struct FileHead<'a> {
    /// Relative to the root of the image or archive, without `.` or `..`.
    pub path: &'a str,
    pub size: u64,
    pub executable: bool,
    /// The first 64 KiB, or the whole file if it is smaller.
    pub head: &'a [u8],
}

/// Takes what is worth keeping from files as they stream past. Any number may see one file.
///
/// What it keeps is cached with the layer, so it must depend on nothing but the file.
pub trait Extractor: Sync {
    /// The name under which its extracts are kept.
    fn id(&self) -> &'static str;

    /// Part of the cache key: it changes whenever it would keep something else of a file.
    fn version(&self) -> u32;

    /// Asked of every regular file, so it must decline fast.
    fn interest(&self, file: &FileHead<'_>) -> Interest;

    /// For a file that it asked to [`Read`](Interest::Read). `content` starts at the first byte and
    /// need not be drained. Errors of the stream or the budget fail the layer whatever this returns.
    fn extract(
        &self,
        _file: &FileHead<'_>,
        _content: &mut dyn Read,
        _members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        Ok(Extraction::default())
    }

    /// Whether a link at `path` is worth reading its layer again, if its target went unread.
    fn follows_link(&self, _path: &str) -> bool {
        false
    }
}

pub type Extractors<'a> = &'a [&'a dyn Extractor];

pub enum Interest {
    None,
    /// The file's head gave this extract.
    Keep(Vec<u8>),
    /// A large file's second reader costs a thread and a copy.
    Read,
    Watch(Box<dyn Watcher>),
}

#[derive(Debug, Default)]
pub struct Extraction {
    pub extract: Option<Vec<u8>>,
    /// From [`Members::finish`].
    pub members: Option<LayerIndex>,
}

/// Is shown all of a file's bytes, in order and without a copy.
pub trait Watcher {
    fn see(&mut self, chunk: &[u8]);

    fn finish(self: Box<Self>) -> Option<Vec<u8>>;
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
