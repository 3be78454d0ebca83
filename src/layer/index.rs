//! Everything that a scan needs from one layer, compactly enough to keep millions of entries.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::num::NonZeroU16;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::limits::{Budget, Exceeded};
use super::split_path;

/// The fingerprint of a regular file's bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub size: u64,
    pub crc32: u32,
    /// For a timestamp-based `.pyc`, the size of the source that it was compiled from.
    pub source_size: Option<u32>,
    /// For a Python module that spells out a version, its [`version_mark`](super::version_mark).
    pub stated_version: Option<NonZeroU16>,
    pub executable: bool,
}

/// A stretch of [`LayerIndex::text`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span(u32, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    File(Content),
    Directory,
    Symlink(Span),
    HardLink(Span),
    /// A device or a pipe.
    Special,
    /// Removes the lower layers' entry of this name.
    Whiteout,
    /// Removes everything that lower layers put in this entry's folder.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// A position in [`LayerIndex::folders`].
    pub folder: u32,
    pub name: Span,
    pub kind: Kind,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerIndex {
    text: String,
    pub(super) folders: Vec<Span>,
    pub(super) entries: Vec<Entry>,
    /// By entry.
    pub(super) extracts: BTreeMap<u32, Vec<u8>>,
    /// By entry and the path of the link that it was read for; `None` if it yielded nothing.
    pub(super) linked_extracts: BTreeMap<(u32, String), Option<Vec<u8>>>,
}

impl LayerIndex {
    /// An index of regular files. Paths are relative to the root, without `.` or `..`.
    pub fn of_files<'a>(
        files: impl IntoIterator<Item = (&'a str, Content)>,
    ) -> Result<Self, Exceeded> {
        let budget = Budget::default();
        let mut builder = IndexBuilder::new(&budget);
        for (path, content) in files {
            let (folder, name) = split_path(path);
            builder.push(folder, name, Kind::File(content), None)?;
        }
        Ok(builder.finish())
    }

    /// The sum of the regular files' sizes, which is what the layer takes on a node's disk.
    pub fn unpacked_bytes(&self) -> u64 {
        let sizes = self.entries.iter().map(|entry| match entry.kind {
            Kind::File(content) => content.size,
            _ => 0,
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// Counts an index that was not read under `budget`, such as a cached one.
    pub fn charge_to(&self, budget: &Budget) -> Result<(), Exceeded> {
        let extracts = self.extracts.values().chain(self.linked_extracts.values().flatten());
        budget.keep(self.entries.len(), self.text.len() + extracts.map(Vec::len).sum::<usize>())
    }

    pub(super) fn text(&self, Span(start, end): Span) -> &str {
        &self.text[start as usize..end as usize]
    }
}

pub(super) struct IndexBuilder<'a> {
    index: LayerIndex,
    /// By hash. A collision only stores a folder's name twice.
    folder_ids: HashMap<u64, u32>,
    budget: &'a Budget,
}

impl<'a> IndexBuilder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { index: LayerIndex::default(), folder_ids: HashMap::new(), budget }
    }

    pub fn store(&mut self, text: &str) -> Result<Span, Exceeded> {
        self.budget.keep(0, text.len())?;
        let start = self.index.text.len();
        self.index.text.push_str(text);
        Ok(Span(position(start), position(self.index.text.len())))
    }

    pub fn push(
        &mut self,
        folder: &str,
        name: &str,
        kind: Kind,
        extract: Option<Vec<u8>>,
    ) -> Result<(), Exceeded> {
        self.budget.keep(1, extract.as_ref().map_or(0, Vec::len))?;
        if let Some(mut bytes) = extract {
            bytes.shrink_to_fit();
            let entry = position(self.index.entries.len());
            self.index.extracts.insert(entry, bytes);
        }
        let folder = self.folder_id(folder)?;
        let name = self.store(name)?;
        self.index.entries.push(Entry { folder, name, kind });
        Ok(())
    }

    pub fn finish(mut self) -> LayerIndex {
        self.index.text.shrink_to_fit();
        self.index.entries.shrink_to_fit();
        self.index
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
