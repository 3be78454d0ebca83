//! The single pass over a layer's tar stream.

use std::collections::BTreeMap;
use std::io::Read;

use tar::EntryType;

use super::entries::for_each_entry;
use super::index::{IndexBuilder, Kind, LayerIndex};
use super::{Budget, Error, Extractor, UnreadLink, split_path};

const WHITEOUT_PREFIX: &str = ".wh.";
const OPAQUE_MARKER: &str = ".wh..wh..opq";

/// Indexes a gzip, zstd or plain tar blob, reading it to its very end.
pub fn read_layer(
    blob: impl Read + Send,
    extractor: &dyn Extractor,
    budget: &Budget,
) -> Result<LayerIndex, Error> {
    let mut builder = IndexBuilder::new(budget);
    for_each_entry(blob, budget, |path, entry| {
        let (folder, name) = split_path(path);
        if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            let kind = if name == OPAQUE_MARKER { Kind::Opaque } else { Kind::Whiteout };
            return Ok(builder.push(folder, hidden, kind, None)?);
        }
        let (kind, extract) = match entry.kind() {
            EntryType::Directory => (Kind::Directory, None),
            EntryType::Symlink => (Kind::Symlink(builder.store(&entry.link_target()?)?), None),
            EntryType::Link => (Kind::HardLink(builder.store(&entry.link_target()?)?), None),
            EntryType::Regular | EntryType::Continuous => {
                let (content, extract) = entry.read_file(path, extractor)?;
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
    let mut number = 0;
    for_each_entry(blob, budget, |_, entry| {
        if let Some(paths) = paths_by_entry.get(&number) {
            // The contents stream past once, so the first link stands for those of the same name.
            let (_, extract) = entry.read_file(paths[0], extractor)?;
            for &path in paths {
                let is_namesake = split_path(path).1 == split_path(paths[0]).1;
                let extract = extract.clone().filter(|_| is_namesake);
                budget.keep(0, path.len() + extract.as_ref().map_or(0, Vec::len))?;
                index.linked_extracts.insert((number, path.to_owned()), extract);
            }
        }
        number += 1;
        Ok(())
    })
}
