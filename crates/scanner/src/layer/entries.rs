//! A layer's tar entries under clean paths, with the bounds that the tar reader lacks.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};

use tar::EntryType;

use super::decompress::with_tar_stream;
use super::limits::{self, Exceeded};
use super::path::clean_path;
use super::read_ahead::ReadAhead;
use super::{Budget, Error, FileHead};

const BLOCK_BYTES: u64 = 512;

pub(super) struct TarEntry<'a, 'b, 'c> {
    headers: tar::Entry<'a, HeaderReader<'b, 'c>>,
    stream: &'b RefCell<Stream<'c>>,
}

/// Calls `visit` for each entry. Paths are relative to the root, without `.` or `..`.
pub(super) fn for_each_entry(
    blob: impl Read + Send,
    budget: &Budget,
    mut visit: impl FnMut(&str, &mut TarEntry<'_, '_, '_>) -> io::Result<()>,
) -> Result<(), Error> {
    with_tar_stream(blob, budget, |bytes| {
        let stream =
            &RefCell::new(Stream { bytes, position: 0, header_bytes: 0, already_skipped: 0 });
        let mut archive = tar::Archive::new(HeaderReader(stream));
        let mut path = String::new();
        for headers in archive.entries_with_seek()? {
            let mut entry = TarEntry { headers: headers?, stream };
            stream.borrow_mut().header_bytes = 0;
            match entry.sparse_name() {
                Some(name) => clean_path(name, &mut path)?,
                None => clean_path(&entry.headers.path_bytes(), &mut path)?,
            }
            let kind = entry.kind();
            if is_header_only(kind) {
                stream.borrow_mut().already_skipped = u64::MAX;
            } else if entry.headers.size() > limits::MAX_UNPACKED_BYTES && !kind.is_gnu_sparse() {
                return Err(Exceeded::UnpackedBytes.into());
            }
            if !path.is_empty() && !kind.is_pax_global_extensions() {
                visit(&path, &mut entry)?;
            }
        }
        Ok(())
    })
}

impl TarEntry<'_, '_, '_> {
    pub fn kind(&mut self) -> EntryType {
        // The oldest archives mark a folder only with a slash after its name.
        let is_untyped = self.headers.header().as_old().linkflag == [0];
        if is_untyped && self.headers.path_bytes().ends_with(b"/") {
            EntryType::Directory
        } else if self.sparse_name().is_some() {
            EntryType::GNUSparse
        } else {
            self.headers.header().entry_type()
        }
    }

    pub fn link_target(&self) -> Result<String, Exceeded> {
        let target = self.headers.link_name_bytes().unwrap_or_default();
        if target.len() > limits::MAX_PATH_BYTES {
            return Err(Exceeded::Path);
        }
        Ok(String::from_utf8_lossy(&target).into_owned())
    }

    /// Lends a regular file's bytes to `read`, which must take them all.
    pub fn read_file<T>(
        &mut self,
        path: &str,
        read: impl FnOnce(&mut dyn BufRead, FileHead<'_>) -> T,
    ) -> T {
        let executable = self.headers.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
        let mut stream = self.stream.borrow_mut();
        stream.already_skipped = self.headers.size();
        read(stream.bytes, FileHead { path, size: self.headers.size(), executable, head: &[] })
    }

    /// PAX archives store a sparse file under a made-up name, and the real one in a record.
    fn sparse_name(&mut self) -> Option<&[u8]> {
        let is_file = self.headers.header().entry_type().is_file();
        let records = is_file.then(|| self.headers.pax_extensions().ok())???;
        let name = records.flatten().find(|record| record.key_bytes() == b"GNU.sparse.name")?;
        Some(name.value_bytes())
    }
}

/// Runtimes ignore the size that these entries state. Skipping that many bytes would hide the next
/// entries.
fn is_header_only(kind: EntryType) -> bool {
    use EntryType::{Block, Char, Directory, Fifo, Link, Symlink};
    matches!(kind, Link | Symlink | Char | Block | Directory | Fifo)
}

/// The tar stream. The tar reader reads only headers from it, and seeks past the contents.
struct Stream<'a> {
    bytes: &'a mut ReadAhead,
    /// The tar reader believes that it is at this offset.
    position: u64,
    /// The tar reader has read this much for the next entry, and keeps all of it in memory.
    header_bytes: u64,
    /// The next seek skips this many fewer bytes, because they were read already or do not exist.
    already_skipped: u64,
}

struct HeaderReader<'a, 'b>(&'a RefCell<Stream<'b>>);

impl Read for HeaderReader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stream = self.0.borrow_mut();
        let count = stream.bytes.read(buffer)?;
        stream.position += count as u64;
        stream.header_bytes += count as u64;
        if stream.header_bytes > limits::MAX_TAR_HEADER_BYTES {
            return Err(Exceeded::Header.into());
        }
        Ok(count)
    }
}

impl Seek for HeaderReader<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance @ 0..) = to else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let (stream, distance) = (&mut *self.0.borrow_mut(), distance.unsigned_abs());
        let mut skipped =
            stream.bytes.take(distance.saturating_sub(std::mem::take(&mut stream.already_skipped)));
        while let count @ 1.. = skipped.fill_buf()?.len() {
            skipped.consume(count);
        }
        // Some builders leave out the last file's padding, and runtimes accept that.
        if skipped.limit() >= BLOCK_BYTES {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        stream.position += distance;
        Ok(stream.position)
    }
}
