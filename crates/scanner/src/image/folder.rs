//! A folder as an image of one layer, whose tar stream is generated as it is read.
//!
//! The folder may be in use, and may be an overlay's layer. So its files may change or vanish at
//! any time, and its whiteouts are written as a tarball has them.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use tar::{EntryType, Header};
use walkdir::WalkDir;

use super::{Error, Image, Layer, Store, Stream};
use crate::layer::{OPAQUE_MARKER, WHITEOUT_PREFIX};

const BLOCK_BYTES: u64 = 512;
/// Overlayfs marks a folder that hides all lower contents with one of these attributes.
const OPAQUE_ATTRIBUTES: [&str; 2] = ["trusted.overlay.opaque", "user.overlay.opaque"];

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
    /// Lists the entries in order of name. It follows no symlink and skips `/proc`, `/sys` and
    /// `/dev`.
    fn entries(&self) -> impl Iterator<Item = Result<(PathBuf, Metadata), Error>> + use<> {
        let walk = WalkDir::new(&self.0).min_depth(1).sort_by_file_name().into_iter();
        let is_kernels = |path: &Path| ["/proc", "/sys", "/dev"].map(Path::new).contains(&path);
        walk.filter_entry(move |entry| !is_kernels(entry.path())).filter_map(|entry| {
            let listed = entry.map_err(|error| {
                let kind = error.io_error().map_or(io::ErrorKind::Other, io::Error::kind);
                io::Error::new(kind, error.to_string())
            });
            let path = match listed {
                Ok(entry) => entry.into_path(),
                Err(error) => return (!has_vanished(&error)).then_some(Err(Error::Io(error))),
            };
            match path.symlink_metadata() {
                Ok(metadata) => Some(Ok((path, metadata))),
                Err(error) => (!has_vanished(&error)).then(|| Err(Error::file(&path)(error))),
            }
        })
    }
}

impl Store for Folder {
    fn blob(&self, _digest: &str, _size: u64) -> Result<Stream, Error> {
        let root = self.0.clone();
        let members = self.entries().map(move |entry| {
            let (path, metadata) = entry?;
            match member(&root, &path, metadata) {
                Err(error) if has_vanished(&error) => Ok(Box::new(io::empty()) as Stream),
                member => member.map_err(Error::file(&path)),
            }
        });
        Ok(Box::new(Concatenated { parts: members, current: Box::new(io::empty()) }))
    }
}

fn has_vanished(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Returns the tar headers, contents and padding of one entry.
fn member(root: &Path, path: &Path, metadata: Metadata) -> io::Result<Stream> {
    let name = path.strip_prefix(root).map_err(io::Error::other)?;
    let file = (metadata.is_file() && metadata.len() > 0).then(|| open_file(path)).transpose()?;
    // The file that was opened may not be the one that was listed.
    let metadata = file.as_ref().map_or(Ok(metadata), File::metadata)?;
    let size = if metadata.is_file() { metadata.len() } else { 0 };
    let header = |kind| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(metadata.mode());
        header.set_size(size);
        header
    };
    let mut builder = tar::Builder::new(Vec::new());
    let mut append = |kind, name: &Path| builder.append_data(&mut header(kind), name, io::empty());
    if metadata.is_file() {
        append(EntryType::Regular, name)?;
    } else if metadata.is_dir() {
        append(EntryType::Directory, name)?;
        if is_opaque(path) {
            append(EntryType::Regular, &name.join(OPAQUE_MARKER))?;
        }
    } else if metadata.file_type().is_char_device() && metadata.rdev() == 0 {
        let hidden = name.file_name().unwrap_or_default().display();
        append(EntryType::Regular, &name.with_file_name(format!("{WHITEOUT_PREFIX}{hidden}")))?;
    } else if metadata.is_symlink() {
        builder.append_link(&mut header(EntryType::Symlink), name, fs::read_link(path)?)?;
    } else {
        append(EntryType::Fifo, name)?;
    }
    let headers = Cursor::new(std::mem::take(builder.get_mut()));
    let Some(file) = file else { return Ok(Box::new(headers)) };
    // A file that changes size meanwhile must not shift the entries after it.
    let padded = file.take(size).chain(io::repeat(0));
    Ok(Box::new(headers.chain(padded.take(size.next_multiple_of(BLOCK_BYTES)))))
}

/// Opens a file without following a symlink or waiting on a pipe that has taken the file's place.
fn open_file(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

fn is_opaque(folder: &Path) -> bool {
    OPAQUE_ATTRIBUTES.into_iter().any(|attribute| {
        let mut value = [0];
        rustix::fs::lgetxattr(folder, attribute, &mut value[..]).is_ok() && value == *b"y"
    })
}

/// A reader that reads several streams, one after the other.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn names(stream: Stream) -> Vec<String> {
        let mut archive = tar::Archive::new(stream);
        let entries = archive.entries().unwrap();
        entries.map(|entry| entry.unwrap().path().unwrap().display().to_string()).collect()
    }

    #[test]
    fn a_file_that_vanishes_during_the_walk_is_left_out() {
        let root = tempfile::tempdir().unwrap();
        for name in ["a", "b", "c"] {
            fs::write(root.path().join(name), "text").unwrap();
        }
        let mut stream = Folder(root.path().into()).blob("", 0).unwrap();
        let mut first = [0];
        stream.read_exact(&mut first).unwrap();
        fs::remove_file(root.path().join("b")).unwrap();
        assert_eq!(names(Box::new(Cursor::new(first).chain(stream))), ["a", "c"]);
    }

    #[test]
    fn a_link_that_takes_a_listed_files_place_is_not_followed() {
        let root = tempfile::tempdir().unwrap();
        let [path, secret] = ["a", "secret"].map(|name| root.path().join(name));
        fs::write(&secret, "text").unwrap();
        std::os::unix::fs::symlink(&secret, &path).unwrap();
        assert!(member(root.path(), &path, secret.metadata().unwrap()).is_err());
    }

    #[test]
    fn an_overlays_whiteouts_are_written_as_in_a_tarball() {
        use rustix::fs::{CWD, FileType, XattrFlags, mknodat, setxattr};
        let root = tempfile::tempdir().unwrap();
        let [gone, emptied] = ["gone", "emptied"].map(|name| root.path().join(name));
        mknodat(CWD, &gone, FileType::CharacterDevice, Mode::empty(), 0).unwrap();
        fs::create_dir(&emptied).unwrap();
        setxattr(&emptied, "user.overlay.opaque", b"y", XattrFlags::empty()).unwrap();
        let stream = Folder(root.path().into()).blob("", 0).unwrap();
        assert_eq!(names(stream), ["emptied", "emptied/.wh..wh..opq", ".wh.gone"]);
    }
}
