//! The single pass over a layer's tar stream.

use std::collections::BTreeMap;
use std::io::{self, Read};

use tar::EntryType;

use super::entries::{TarEntry, for_each_entry, is_sparse, type_of};
use super::index::{Content, IndexBuilder, Kind, LayerIndex};
use super::limits::{self, Budget, Exceeded};
use super::{Error, Extractor, FileHead, UnreadLink, python};

const HEAD_BYTES: usize = 64 << 10;
const WHITEOUT_PREFIX: &str = ".wh.";
const OPAQUE_MARKER: &str = ".wh..wh..opq";

/// Indexes a gzip, zstd or plain tar blob, reading it to its very end.
pub fn read_layer(
    blob: impl Read + Send,
    extractor: &dyn Extractor,
    budget: &Budget,
) -> Result<LayerIndex, Error> {
    let mut builder = IndexBuilder::new(budget);
    let mut buffer = vec![0; HEAD_BYTES];
    for_each_entry(blob, budget, |path, entry| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            let kind = if name == OPAQUE_MARKER { Kind::Opaque } else { Kind::Whiteout };
            return Ok(builder.push(folder, hidden, kind, None)?);
        }
        let (kind, extract) = match type_of(entry) {
            EntryType::Directory => (Kind::Directory, None),
            EntryType::Symlink => (Kind::Symlink(builder.store(&link_target(entry)?)?), None),
            EntryType::Link => (Kind::HardLink(builder.store(&link_target(entry)?)?), None),
            EntryType::Regular | EntryType::Continuous if !is_sparse(entry) => {
                let (content, extract) = read_file(path, entry, extractor, &mut buffer)?;
                (Kind::File(content), extract)
            }
            // Reading a sparse file would write out its holes, of whatever size it claims.
            _ => (Kind::Special, None),
        };
        Ok(builder.push(folder, name, kind, extract)?)
    })?;
    Ok(builder.finish())
}

/// Reads a layer again for the targets of `links`, and adds what they yield to its index.
pub fn read_linked_files(
    blob: impl Read + Send,
    extractor: &dyn Extractor,
    budget: &Budget,
    links: &[UnreadLink],
    index: &mut LayerIndex,
) -> Result<(), Error> {
    let mut paths_by_entry = BTreeMap::<u32, Vec<&str>>::new();
    for link in links {
        paths_by_entry.entry(link.entry).or_default().push(&link.path);
    }
    let mut buffer = vec![0; HEAD_BYTES];
    let mut number = 0;
    for_each_entry(blob, budget, |_, entry| {
        if let Some(paths) = paths_by_entry.get(&number) {
            // The contents stream past once, so the first link stands for those of the same name.
            let (_, extract) = read_file(paths[0], entry, extractor, &mut buffer)?;
            for &path in paths {
                let is_namesake = path.rsplit('/').next() == paths[0].rsplit('/').next();
                let extract = extract.clone().filter(|_| is_namesake);
                budget.keep(0, path.len() + extract.as_ref().map_or(0, Vec::len))?;
                index.linked_extracts.insert((number, path.to_owned()), extract);
            }
        }
        number += 1;
        Ok(())
    })
}

fn link_target(entry: &TarEntry<'_, '_>) -> Result<String, Exceeded> {
    let target = entry.link_name_bytes().unwrap_or_default();
    if target.len() > limits::PATH_BYTES {
        return Err(Exceeded::Path);
    }
    Ok(String::from_utf8_lossy(&target).into_owned())
}

fn read_file(
    path: &str,
    entry: &mut TarEntry<'_, '_>,
    extractor: &dyn Extractor,
    buffer: &mut [u8],
) -> io::Result<(Content, Option<Vec<u8>>)> {
    let size = entry.size();
    let executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
    let mut body = Checksummed { entry, crc: crc32fast::Hasher::new(), count: 0, failure: None };

    let head_length = usize::try_from(size).map_or(HEAD_BYTES, |size| size.min(HEAD_BYTES));
    let head = &mut buffer[..head_length];
    let complete = body.read_exact(head).is_ok();
    let head = &*head;
    let source_size = python::compiled_source_size(path, head);
    let stated_version = python::stated_version(path, head);
    let file = FileHead { path, size, executable, head };
    let extract = complete.then(|| extractor.extract(&file, &mut head.chain(&mut body))).flatten();
    while body.count < size && matches!(body.read(buffer), Ok(1..)) {}

    if let Some(failure) = body.failure {
        return Err(failure);
    }
    if body.count < size {
        let message = format!("it ends inside /{}", path.escape_debug());
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
    }
    let crc32 = body.crc.finalize();
    Ok((Content { size, crc32, source_size, stated_version, executable }, extract))
}

/// Sums what passes through, and keeps an error that an extractor might swallow.
struct Checksummed<R> {
    entry: R,
    crc: crc32fast::Hasher,
    count: u64,
    failure: Option<io::Error>,
}

impl<R: Read> Read for Checksummed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.entry.read(buffer).map_err(|error| {
            self.failure.get_or_insert(error);
            io::Error::other("the layer could not be read")
        })?;
        self.crc.update(&buffer[..count]);
        self.count += count as u64;
        Ok(count)
    }
}
