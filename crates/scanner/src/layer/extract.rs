//! The interface between the streaming pass and the extractors, which understand the files in it.

use std::io::{self, Read};

use super::{LayerIndex, Members, Node};

/// What is known of a regular file before its contents stream past.
#[derive(Debug, Clone, Copy)]
pub struct FileHead<'a> {
    /// The path is relative to the root of the image or archive, without `.` or `..`.
    pub path: &'a str,
    pub size: u64,
    pub executable: bool,
    /// Holds the first 64 KiB, or the whole file if it is smaller.
    pub head: &'a [u8],
}

/// Takes what is worth keeping from files as they stream past. Any number may see one file.
///
/// What it keeps is cached with the layer, so it must depend on nothing but the file.
pub trait Extractor: Sync {
    /// Returns the name under which this extractor's results are kept.
    fn id(&self) -> &'static str;

    /// The version is part of the cache key, so it must change whenever the results for a file
    /// would.
    fn version(&self) -> u32;

    /// This is called for every regular file, so it must decline quickly.
    fn interest(&self, file: &FileHead<'_>) -> Interest;

    /// Reads a file for which `interest` returned [`Read`](Interest::Read). `content` starts at the
    /// first byte and need not be drained. Errors of the stream or the budget fail the layer
    /// whatever this returns.
    fn extract(
        &self,
        _file: &FileHead<'_>,
        _content: &mut dyn Read,
        _members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        Ok(Extraction::default())
    }

    /// Returns whether a link at `path` is worth reading the layer again, if its target was not
    /// read.
    fn follows_link(&self, _path: &str) -> bool {
        false
    }
}

pub type Extractors<'a> = &'a [&'a dyn Extractor];

/// What an extractor wants to do with a file, judging by its [`FileHead`].
pub enum Interest {
    None,
    /// Keeps these bytes, which the extractor took from the file's head alone.
    Keep(Vec<u8>),
    /// Asks for a call of [`Extractor::extract`]. If several extractors read one large file, each
    /// costs a thread and a copy.
    Read,
    Watch(Box<dyn Watcher>),
}

/// What an extractor kept of a file that it read.
#[derive(Debug, Default)]
pub struct Extraction {
    pub extract: Option<Vec<u8>>,
    /// If the file is an archive, this is the index that [`Members::finish`] returned.
    pub members: Option<LayerIndex>,
}

/// An observer that is shown all of a file's bytes, in order and without a copy.
pub trait Watcher {
    fn see(&mut self, chunk: &[u8]);

    fn finish(self: Box<Self>) -> Option<Vec<u8>>;
}

/// A failure to write a temporary file. The fault is this machine's rather than the image's, so the
/// layer fails and nothing is cached.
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
