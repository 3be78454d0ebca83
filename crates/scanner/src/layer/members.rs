//! The files inside an archive, which get an index and a tree of their own.

use std::io::{self, BufReader, Read};

use super::body::Pass;
use super::index::{IndexBuilder, Kind};
use super::path::clean_path;
use super::{Budget, Content, LayerIndex, limits, split_path};

/// A builder to which an extractor adds the members of the archive that it reads.
pub struct Members<'a> {
    pass: Pass<'a>,
    builder: IndexBuilder<'a>,
    path: String,
}

impl<'a> Members<'a> {
    pub(super) fn new(outer: Pass<'a>) -> Self {
        let pass = Pass { depth: outer.depth + 1, ..outer };
        Self { pass, builder: IndexBuilder::new(pass.budget), path: String::new() }
    }

    pub fn budget(&self) -> &'a Budget {
        self.pass.budget
    }

    /// Returns how many other archives this archive lies inside.
    pub fn depth(&self) -> usize {
        self.pass.depth - 1
    }

    /// Adds a member as the archive's directory describes it, without reading its contents.
    pub fn list(&mut self, path: &[u8], size: u64, crc32: u32) -> io::Result<()> {
        clean_path(path, &mut self.path)?;
        let (folder, name) = split_path(&self.path);
        if !name.is_empty() {
            self.builder.push(
                folder,
                name,
                Kind::File(Content { size, crc32, executable: false }),
            )?;
        }
        Ok(())
    }

    /// Adds a member, and shows its contents to every extractor.
    pub fn read(&mut self, path: &[u8], size: u64, content: impl Read) -> io::Result<()> {
        if self.pass.depth > limits::MAX_ARCHIVE_DEPTH {
            let limit = limits::MAX_ARCHIVE_DEPTH;
            return Err(io::Error::other(format!(
                "it is over the limit of {limit} nested archives"
            )));
        }
        clean_path(path, &mut self.path)?;
        self.pass.budget.unpack(size)?;
        let buffer = usize::try_from(size).unwrap_or(usize::MAX).clamp(1, limits::CHUNK_BYTES);
        let stream = &mut BufReader::with_capacity(buffer, content);
        let examined = self.pass.examine(stream, &self.path, size, false)?;
        Ok(self.builder.push_file(&self.path, examined)?)
    }

    /// Returns the index of the members, or `None` if none was added.
    pub fn finish(self) -> Option<LayerIndex> {
        Some(self.builder.finish()).filter(|index| !index.entries.is_empty())
    }
}

/// A reader that counts what an extractor decompresses towards the image's limits, since an image
/// may hold many archives.
pub struct Inflated<'a, R> {
    pub stream: R,
    pub budget: &'a Budget,
}

impl<R: Read> Read for Inflated<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.budget.unpack(count as u64)?;
        Ok(count)
    }
}
