//! The single pass over a layer's tar stream.

use std::io::Read;

use tar::EntryType;

use super::body::Pass;
use super::entries::for_each_entry;
use super::index::{IndexBuilder, Kind, LayerIndex};
use super::{Budget, Error, Extractors, split_path};

pub const WHITEOUT_PREFIX: &str = ".wh.";
pub const OPAQUE_MARKER: &str = ".wh..wh..opq";

/// Indexes a gzip, zstd or plain tar blob, reading it to its very end.
pub fn read_layer(
    blob: impl Read + Send,
    extractors: Extractors<'_>,
    budget: &Budget,
) -> Result<LayerIndex, Error> {
    let (mut builder, pass) = (IndexBuilder::new(budget), Pass { extractors, budget, depth: 0 });
    for_each_entry(blob, budget, |path, entry| {
        let (folder, name) = split_path(path);
        if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            let kind = if name == OPAQUE_MARKER { Kind::Opaque } else { Kind::Whiteout };
            return Ok(builder.push(folder, hidden, kind)?);
        }
        let kind = match entry.kind() {
            EntryType::Directory => Kind::Directory,
            EntryType::Symlink => Kind::Symlink(builder.store(&entry.link_target()?)?),
            EntryType::Link => Kind::HardLink(builder.store(&entry.link_target()?)?),
            EntryType::Regular | EntryType::Continuous => {
                let examined = entry.read_file(path, |stream, file| {
                    pass.examine(stream, path, file.size, file.executable)
                })?;
                return Ok(builder.push_file(path, examined)?);
            }
            EntryType::GNUSparse => Kind::Sparse,
            _ => Kind::Special,
        };
        Ok(builder.push(folder, name, kind)?)
    })?;
    Ok(builder.finish())
}
