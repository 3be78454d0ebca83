//! Named files in a folder or in a tar archive, which is not unpacked.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use super::Error;
use super::error::excerpt;
use super::manifest::MAX_DOCUMENT_BYTES;
use crate::layer::clean_path;
use crate::layer::limits::MAX_EXPANSION_RATIO;

/// An archive of images holds a few members for each layer.
const MAX_MEMBERS: usize = 100_000;
const MAX_EXTENDED_HEADER_BYTES: u64 = 4096;
const EXPANSION_ALLOWANCE_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(super) enum Files {
    Folder(PathBuf),
    Archive(HashMap<String, Section>),
}

/// A byte range of a file. Several threads can read ranges of one file at once.
#[derive(Debug, Clone)]
pub(super) struct Section {
    file: Arc<File>,
    offset: u64,
    pub size: u64,
}

impl Files {
    pub fn archive(path: &Path) -> Result<Self, Error> {
        Self::listed(seekable(path).map_err(Error::file(path))?)
    }

    /// Keeps a temporary copy, since an archive lists its layers last.
    pub fn streamed_archive(stream: impl Read) -> Result<Self, Error> {
        Self::listed(unpacked_copy(BufReader::with_capacity(BUFFER_BYTES, stream))?)
    }

    fn listed(file: File) -> Result<Self, Error> {
        let members = list_members(&Arc::new(file)).map_err(|_| Error::Invalid {
            what: "archive",
            cause: "it is empty, truncated, damaged or not a tar file".into(),
        })?;
        Ok(Self::Archive(members))
    }

    pub fn open(&self, name: &str) -> Result<Section, Error> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                let metadata = path.metadata().map_err(Error::file(&path))?;
                if !metadata.is_file() {
                    return Err(Error::file(&path)(io::Error::other("not a regular file")));
                }
                let file = Arc::new(File::open(&path).map_err(Error::file(&path))?);
                Ok(Section { file, offset: 0, size: metadata.len() })
            }
            Self::Archive(members) => {
                let missing = || Error::NotFound(format!("{} in the archive", excerpt(name)));
                members.get(&clean(name)?).cloned().ok_or_else(missing)
            }
        }
    }

    /// Reads a small file whole.
    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let mut section = self.open(name)?;
        if section.size > MAX_DOCUMENT_BYTES {
            return Err(Error::over_bytes(excerpt(name), MAX_DOCUMENT_BYTES));
        }
        let mut bytes = Vec::new();
        section.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = usize::try_from(self.size).map_or(buffer.len(), |left| left.min(buffer.len()));
        let count = self.file.read_at(&mut buffer[..length], self.offset)?;
        self.offset += count as u64;
        self.size -= count as u64;
        Ok(count)
    }
}

/// Opens the file, or a temporary copy of it if it is gzipped or is a pipe.
fn seekable(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, &file);
    if file.metadata()?.is_file() && !is_gzip(&mut reader)? {
        Ok(file)
    } else {
        unpacked_copy(reader)
    }
}

fn is_gzip(reader: &mut impl BufRead) -> io::Result<bool> {
    Ok(reader.fill_buf()?.starts_with(&[0x1f, 0x8b]))
}

fn unpacked_copy(mut reader: impl BufRead) -> io::Result<File> {
    let mut copy = io::BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile()?);
    if is_gzip(&mut reader)? {
        let mut decoder = MultiGzDecoder::new(reader.take(u64::MAX));
        let mut written = 0;
        while let count @ 1.. = io::copy(&mut (&mut decoder).take(1 << 20), &mut copy)? {
            written += count;
            let consumed = u64::MAX - decoder.get_ref().limit();
            if written > EXPANSION_ALLOWANCE_BYTES + consumed * MAX_EXPANSION_RATIO {
                return Err(io::Error::other("it expands like a compression bomb"));
            }
        }
    } else {
        io::copy(&mut reader, &mut copy)?;
    }
    Ok(copy.into_inner()?)
}

/// Takes raw entries, because the tar reader would buffer extended headers of any size. Only
/// names of up to 255 bytes are seen, and image tools write none longer.
fn list_members(file: &Arc<File>) -> io::Result<HashMap<String, Section>> {
    let mut reader = &**file;
    reader.rewind()?;
    let mut members = HashMap::new();
    let mut links = Vec::new();
    let mut offset = 0;
    let mut extended_size = None;
    for _ in 0..MAX_MEMBERS {
        reader.seek(io::SeekFrom::Start(offset))?;
        let mut archive = tar::Archive::new(reader);
        let Some(entry) = archive.entries()?.raw(true).next() else { break };
        let mut entry = entry?;
        let name = clean(&String::from_utf8_lossy(&entry.path_bytes()))?;
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into();
        let size = extended_size.take().unwrap_or(entry.size());
        offset += 512;
        match entry.header().entry_type() {
            tar::EntryType::Regular => {
                members.insert(name, Section { file: Arc::clone(file), offset, size });
            }
            // Docker stores a repeated layer once.
            tar::EntryType::Symlink => links.push((format!("{name}/../{target}"), name)),
            tar::EntryType::Link => links.push((target, name)),
            // This is where a layer of 8 GiB or more states its size.
            tar::EntryType::XHeader if size <= MAX_EXTENDED_HEADER_BYTES => {
                let records = entry.pax_extensions()?.into_iter().flatten().flatten();
                let mut sizes = records.filter(|record| record.key_bytes() == b"size");
                extended_size = sizes.next().and_then(|size| size.value().ok()?.parse().ok());
            }
            _ => {}
        }
        let end = offset.checked_add(size).and_then(|end| end.checked_next_multiple_of(512));
        offset = end.ok_or(io::ErrorKind::InvalidData)?;
    }
    if offset == 0 || offset > file.metadata()?.len() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    for (target, name) in links {
        if let Some(section) = members.get(&clean(&target)?).cloned() {
            members.insert(name, section);
        }
    }
    Ok(members)
}

fn clean(name: &str) -> io::Result<String> {
    let mut path = String::new();
    clean_path(name.as_bytes(), &mut path).map_err(io::Error::other)?;
    Ok(path)
}
