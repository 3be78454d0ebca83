//! Everything that a scan needs from one layer, compactly enough to keep millions of entries.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::body::ExaminedFile;
use super::limits::Exceeded;
use super::{Budget, LinkedExtracts, split_path};

/// The fingerprint of a regular file's bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub size: u64,
    pub crc32: u32,
    pub executable: bool,
}

/// A byte range of [`LayerIndex::text`], unless a field says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span(u32, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    File(Content),
    Directory,
    Symlink(Span),
    HardLink(Span),
    /// The file has holes. It is not read, because that would expand it to whatever size it claims.
    Sparse,
    /// The entry is a device or a pipe.
    Special,
    /// Removes the lower layers' entry of this name.
    Whiteout,
    /// Removes everything that lower layers put in this entry's folder.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// This is a position in [`LayerIndex::folders`].
    pub folder: u32,
    pub name: Span,
    pub kind: Kind,
}

/// What one extractor kept of one entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Extract {
    entry: u32,
    /// This span holds the extractor's id.
    extractor: Span,
    /// This span is a range of [`LayerIndex::extracted`].
    bytes: Span,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerIndex {
    text: String,
    pub(super) folders: Vec<Span>,
    pub(super) entries: Vec<Entry>,
    /// These are sorted by entry.
    extracts: Vec<Extract>,
    #[serde(serialize_with = "write_bytes", deserialize_with = "read_bytes")]
    extracted: Vec<u8>,
    /// Holds the members of each archive, keyed by the position of its entry.
    pub(super) archives: BTreeMap<u32, Self>,
    /// These extracts depend on one image's links, so they are not cached with the layer's index.
    #[serde(skip)]
    pub linked: LinkedExtracts,
}

impl LayerIndex {
    /// Builds an index of regular files. Paths are relative to the root, without `.` or `..`.
    pub fn of_files<'a>(
        files: impl IntoIterator<Item = (&'a str, Content)>,
    ) -> Result<Self, Exceeded> {
        let budget = Budget::default();
        let mut builder = IndexBuilder::new(&budget);
        for (path, content) in files {
            let (folder, name) = split_path(path);
            builder.push(folder, name, Kind::File(content))?;
        }
        Ok(builder.finish())
    }

    /// Returns the sum of the regular files' sizes, which is what the layer takes on a node's disk.
    pub fn unpacked_bytes(&self) -> u64 {
        let sizes = self.entries.iter().map(|entry| match entry.kind {
            Kind::File(content) => content.size,
            _ => 0,
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// Charges `budget` for an index that was not read under it, such as a cached one.
    pub fn charge_to(&self, budget: &Budget) -> Result<(), Exceeded> {
        let extracts = self.extracted.len() + size_of_val(&self.extracts[..]);
        budget.keep(self.entries.len(), self.text.len() + extracts)?;
        self.archives.values().try_for_each(|members| members.charge_to(budget))
    }

    /// Returns the entry's position and the extractor's id for each extract, in order of entry.
    pub(super) fn extracted_entries(&self) -> impl Iterator<Item = (u32, &str)> {
        self.extracts.iter().map(|extract| (extract.entry, self.text(extract.extractor)))
    }

    /// Returns each extract of `entry`, with its extractor's id.
    pub(super) fn extracts_of(&self, entry: u32) -> impl Iterator<Item = (&str, &[u8])> {
        let first = self.extracts.partition_point(|extract| extract.entry < entry);
        let own = self.extracts[first..].iter().take_while(move |extract| extract.entry == entry);
        own.map(|&Extract { extractor, bytes: Span(start, end), .. }| {
            (self.text(extractor), &self.extracted[start as usize..end as usize])
        })
    }

    pub(super) fn text(&self, Span(start, end): Span) -> &str {
        &self.text[start as usize..end as usize]
    }
}

pub(super) struct IndexBuilder<'a> {
    index: LayerIndex,
    /// The key is a hash of the folder's path. A collision only stores the path twice.
    folder_ids: HashMap<u64, u32>,
    extractor_ids: Vec<(&'static str, Span)>,
    budget: &'a Budget,
}

impl<'a> IndexBuilder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let (index, folder_ids, extractor_ids) = Default::default();
        Self { index, folder_ids, extractor_ids, budget }
    }

    pub fn store(&mut self, text: &str) -> Result<Span, Exceeded> {
        self.budget.keep(0, text.len())?;
        let start = self.index.text.len();
        self.index.text.push_str(text);
        Ok(Span(position(start), position(self.index.text.len())))
    }

    pub fn push_file(&mut self, path: &str, file: ExaminedFile) -> Result<(), Exceeded> {
        let entry = position(self.index.entries.len());
        for (_, id, bytes) in file.extracts {
            self.budget.keep(0, size_of::<Extract>() + bytes.len())?;
            let (extractor, start) = (self.extractor_id(id)?, self.index.extracted.len());
            self.index.extracted.extend_from_slice(&bytes);
            let bytes = Span(position(start), position(self.index.extracted.len()));
            self.index.extracts.push(Extract { entry, extractor, bytes });
        }
        self.index.archives.extend(file.members.map(|members| (entry, members)));
        let (folder, name) = split_path(path);
        self.push(folder, name, Kind::File(file.content))
    }

    pub fn push(&mut self, folder: &str, name: &str, kind: Kind) -> Result<(), Exceeded> {
        self.budget.keep(1, 0)?;
        let folder = self.folder_id(folder)?;
        let name = self.store(name)?;
        self.index.entries.push(Entry { folder, name, kind });
        Ok(())
    }

    pub fn finish(mut self) -> LayerIndex {
        self.index.text.shrink_to_fit();
        self.index.entries.shrink_to_fit();
        self.index.extracted.shrink_to_fit();
        self.index
    }

    fn extractor_id(&mut self, id: &'static str) -> Result<Span, Exceeded> {
        if let Some(&(_, span)) = self.extractor_ids.iter().find(|&&(known, _)| known == id) {
            return Ok(span);
        }
        let span = self.store(id)?;
        self.extractor_ids.push((id, span));
        Ok(span)
    }

    fn folder_id(&mut self, folder: &str) -> Result<u32, Exceeded> {
        let is_same = |&id: &u32| self.index.text(self.index.folders[id as usize]) == folder;
        if let Some(id) = self.index.entries.last().map(|last| last.folder).filter(is_same) {
            return Ok(id);
        }
        let hash = FxBuildHasher.hash_one(folder);
        if let Some(id) = self.folder_ids.get(&hash).copied().filter(is_same) {
            return Ok(id);
        }
        let id = position(self.index.folders.len());
        let span = self.store(folder)?;
        self.index.folders.push(span);
        self.folder_ids.insert(hash, id);
        Ok(id)
    }
}

pub(super) fn position(offset: usize) -> u32 {
    u32::try_from(offset).expect("the limits keep every position within 32 bits")
}

/// Serde's default would make a call for every byte.
fn write_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn read_bytes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(<[u8]>::to_vec)
}
