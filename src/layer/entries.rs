//! A layer's tar entries under clean paths, with the bounds that the tar reader lacks.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};

use tar::EntryType;

use super::Error;
use super::decompress::with_tar_stream;
use super::limits::{self, Budget, Exceeded};
use super::read_ahead::ReadAhead;

const BLOCK_BYTES: u64 = 512;

pub(super) type TarEntry<'a, 'b> = tar::Entry<'a, Metered<'b>>;

/// Paths are relative to the root, without `.` or `..`.
pub(super) fn for_each_entry(
    blob: impl Read + Send,
    budget: &Budget,
    mut visit: impl FnMut(&str, &mut TarEntry<'_, '_>) -> io::Result<()>,
) -> Result<(), Error> {
    with_tar_stream(blob, budget, |stream| {
        let (allowance, has_body) = (&Cell::new(limits::HEADER_BYTES), &Cell::new(true));
        let mut archive = tar::Archive::new(Metered { stream, allowance, has_body, position: 0 });
        let mut path = String::new();
        for entry in archive.entries_with_seek()? {
            let mut entry = entry?;
            let entry_type = entry.header().entry_type();
            if entry.size() > limits::UNPACKED_BYTES && !entry_type.is_gnu_sparse() {
                return Err(Exceeded::UnpackedBytes.into());
            }
            match sparse_name(&mut entry) {
                Some(name) => clean_path(name, &mut path)?,
                None => clean_path(&entry.path_bytes(), &mut path)?,
            }
            if !path.is_empty() && !entry_type.is_pax_global_extensions() {
                allowance.set(u64::MAX);
                visit(&path, &mut entry)?;
            }
            allowance.set(limits::HEADER_BYTES);
            has_body.set(!is_header_only(type_of(&entry)));
        }
        Ok(())
    })
}

/// The oldest archives mark a folder only with a slash after its name.
pub(super) fn type_of(entry: &TarEntry<'_, '_>) -> EntryType {
    let is_untyped = entry.header().as_old().linkflag == [0];
    if is_untyped && entry.path_bytes().ends_with(b"/") {
        return EntryType::Directory;
    }
    entry.header().entry_type()
}

/// Runtimes ignore the size of these. Skipping that many bytes would hide the next entries.
fn is_header_only(kind: EntryType) -> bool {
    use EntryType::{Block, Char, Directory, Fifo, Link, Symlink};
    matches!(kind, Link | Symlink | Char | Block | Directory | Fifo)
}

/// Whether a regular entry holds a map of holes in place of the file's bytes.
pub(super) fn is_sparse(entry: &mut TarEntry<'_, '_>) -> bool {
    sparse_name(entry).is_some()
}

/// PAX archives store a sparse file under a made-up name, and the real one in a record.
fn sparse_name<'e>(entry: &'e mut TarEntry<'_, '_>) -> Option<&'e [u8]> {
    // For an entry of another type, this could read a body of any size.
    let records =
        entry.header().entry_type().is_file().then(|| entry.pax_extensions().ok())???;
    let name = records.flatten().find(|record| record.key_bytes() == b"GNU.sparse.name")?;
    Some(name.value_bytes())
}

/// Bounds what the tar reader takes between two entries, all of which it keeps in memory.
pub(super) struct Metered<'a> {
    stream: &'a mut ReadAhead,
    allowance: &'a Cell<u64>,
    /// Whether the bytes that the tar reader skips next are really there.
    has_body: &'a Cell<bool>,
    position: u64,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or(Exceeded::Header)?);
        self.position += count as u64;
        Ok(count)
    }
}

/// The tar reader seeks only forwards, past what was left unread.
impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance @ 0..) = to else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let end = self.position.saturating_add(distance.unsigned_abs());
        if !self.has_body.replace(true) {
            self.position = end;
        }
        while self.position < end {
            let left = usize::try_from(end - self.position).unwrap_or(usize::MAX);
            match self.stream.fill_buf()?.len().min(left) {
                // Some builders leave out the last file's padding, and runtimes accept that.
                0 if end - self.position < BLOCK_BYTES => self.position = end,
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => {
                    self.stream.consume(count);
                    self.position += count as u64;
                }
            }
        }
        Ok(end)
    }
}

/// Resolves `.` and `..` as runtimes do: by the name alone, and never above the root.
fn clean_path(raw: &[u8], path: &mut String) -> Result<(), Exceeded> {
    if raw.len() > limits::PATH_BYTES {
        return Err(Exceeded::Path);
    }
    path.clear();
    for (depth, component) in String::from_utf8_lossy(raw).split('/').enumerate() {
        match component {
            _ if depth > limits::PATH_DEPTH => return Err(Exceeded::Path),
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            name if path.is_empty() => path.push_str(name),
            name => path.extend(["/", name]),
        }
    }
    Ok(())
}
