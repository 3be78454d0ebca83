//! A folder as an image of one layer, whose tar stream is made up as it is read.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tar::{EntryType, Header};
use walkdir::WalkDir;

use super::{Error, Image, Layer, Store, Stream};

const BLOCK_BYTES: u64 = 512;

#[derive(Debug)]
struct Folder(PathBuf);

pub(super) fn open(name: &str, path: &Path) -> Result<Image, Error> {
    fs::read_dir(path).map_err(Error::file(path))?;
    let folder = Folder(path.canonicalize().map_err(Error::file(path))?);
    let mut size = 0;
    for entry in folder.entries() {
        let (_, metadata) = entry?;
        size += if metadata.is_file() { metadata.len() } else { 0 };
    }
    Ok(Image {
        name: name.to_owned(),
        tags: Vec::new(),
        digest: None,
        config_digest: None,
        platform: None,
        layers: vec![Layer { digest: "folder".into(), size, cache_key: None }],
        base_layers: None,
        supplier: None,
        store: Box::new(folder),
    })
}

impl Folder {
    /// In order of name, following no symlink and staying out of the kernel's file systems.
    fn entries(&self) -> impl Iterator<Item = Result<(PathBuf, Metadata), Error>> + use<> {
        let walk = WalkDir::new(&self.0).min_depth(1).sort_by_file_name().into_iter();
        let is_kernels = |path: &Path| ["/proc", "/sys", "/dev"].map(Path::new).contains(&path);
        walk.filter_entry(move |entry| !is_kernels(entry.path())).map(|entry| {
            let entry = entry.map_err(|error| Error::Io(io::Error::other(error.to_string())))?;
            let metadata = entry.path().symlink_metadata().map_err(Error::file(entry.path()))?;
            Ok((entry.into_path(), metadata))
        })
    }
}

impl Store for Folder {
    fn blob(&self, _digest: &str, _size: u64) -> Result<Stream, Error> {
        let root = self.0.clone();
        let members = self.entries().map(move |entry| {
            let (path, metadata) = entry?;
            member(&root, &path, &metadata).map_err(Error::file(&path))
        });
        Ok(Box::new(Concatenated { parts: members, current: Box::new(io::empty()) }))
    }
}

/// The headers, contents and padding of one entry.
fn member(root: &Path, path: &Path, metadata: &Metadata) -> io::Result<Stream> {
    let name = path.strip_prefix(root).map_err(io::Error::other)?;
    let size = if metadata.is_file() { metadata.len() } else { 0 };
    let mut header = Header::new_gnu();
    header.set_mode(metadata.mode());
    header.set_size(size);
    let mut builder = tar::Builder::new(Vec::new());
    if metadata.is_symlink() {
        header.set_entry_type(EntryType::Symlink);
        builder.append_link(&mut header, name, fs::read_link(path)?)?;
    } else {
        header.set_entry_type(match metadata {
            _ if metadata.is_file() => EntryType::Regular,
            _ if metadata.is_dir() => EntryType::Directory,
            _ => EntryType::Fifo,
        });
        builder.append_data(&mut header, name, io::empty())?;
    }
    let headers = Cursor::new(std::mem::take(builder.get_mut()));
    if size == 0 {
        return Ok(Box::new(headers));
    }
    // A file that changes size meanwhile must not shift the entries after it.
    let padded = File::open(path)?.take(size).chain(io::repeat(0));
    Ok(Box::new(headers.chain(padded.take(size.next_multiple_of(BLOCK_BYTES)))))
}

struct Concatenated<I> {
    parts: I,
    current: Stream,
}

impl<I: Iterator<Item = Result<Stream, Error>>> Read for Concatenated<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            match self.parts.next() {
                Some(part) => self.current = part?,
                None => return Ok(0),
            }
        }
    }
}
