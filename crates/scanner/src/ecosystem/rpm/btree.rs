//! The pages of the table `Packages`, as SQLite's file format lays them out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::declared::{Endian, limits, slice};

const INTERIOR: u8 = 5;
const LEAF: u8 = 13;
/// The first page starts with the database's header.
const FILE_HEADER_BYTES: u64 = 100;
/// Column types from this number up are blobs if even, and text if odd.
const FIRST_BLOB_TYPE: u64 = 12;

/// A summary of which rows each page of a database or a write-ahead log holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub page_size: u64,
    /// This is the number of the table's root page, if the file holds the table's definition.
    pub root: Option<u64>,
    pub pages: BTreeMap<u64, Page>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Page {
    /// An interior page holds the numbers of its child pages.
    Interior(Vec<u64>),
    Leaf(Vec<Row>),
    /// The page cannot belong to the table's B-tree.
    Other,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub id: u64,
    /// The checksum covers only the part of the row that is on the leaf page.
    pub checksum: u32,
    /// This is the index of the row's package in the same file's claims.
    pub claim: Option<usize>,
}

/// A row as it is stored on a leaf page.
pub struct Cell<'a> {
    pub id: u64,
    size: u64,
    /// The leaf holds this first part of the record. The rest is on a chain of overflow pages.
    local: &'a [u8],
    overflow: u64,
}

impl Outline {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("an outline is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Page {
    pub fn rows(&self) -> &[Row] {
        if let Self::Leaf(rows) = self { rows } else { &[] }
    }

    pub fn children(&self) -> &[u64] {
        if let Self::Interior(children) = self { children } else { &[] }
    }

    /// Returns the page's size in memory.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.rows()) + size_of_val(self.children())
    }
}

impl Cell<'_> {
    /// Returns the offset of the rpm header, if the record is a key and a blob, as in `Packages`.
    fn blob_start(&self) -> Option<usize> {
        let mut rest = self.local;
        let (start, key, blob) = (varint(&mut rest)?, varint(&mut rest)?, varint(&mut rest)?);
        let length = self.local.len() - rest.len();
        let is_blob = blob >= FIRST_BLOB_TYPE && blob.is_multiple_of(2);
        (start == length as u64 && key == 0 && is_blob).then_some(length)
    }

    /// Returns the rpm header, if `page` supplies all of its overflow pages. Their size is deducted
    /// from `bytes_left`.
    pub fn blob(
        &self,
        page: impl Fn(u64) -> Option<Vec<u8>>,
        bytes_left: &mut u64,
    ) -> Option<Vec<u8>> {
        let size =
            usize::try_from(self.size).ok().filter(|_| self.size <= limits::MAX_METADATA_BYTES)?;
        let (mut record, mut next) = (self.local.to_vec(), self.overflow);
        while record.len() < size {
            let bytes = (*bytes_left > 0).then(|| page(next))??;
            *bytes_left = bytes_left.saturating_sub(bytes.len() as u64);
            next = Endian::Big.read(&bytes, 0, 4).ok()?;
            record.extend(&bytes[4..]);
        }
        record.truncate(size);
        Some(record.split_off(self.blob_start()?))
    }
}

pub fn is_page_size(size: u64) -> bool {
    size.is_power_of_two() && (512..=65_536).contains(&size)
}

/// Summarises one page. `claim` returns the index of a row's package.
pub fn outline(
    page: &[u8],
    number: u64,
    mut claim: impl FnMut(&Cell<'_>) -> Option<usize>,
) -> Page {
    if let Some(children) = children(page, number) {
        return Page::Interior(children);
    }
    let cells = cells(page, number).filter(|it| it.iter().all(|cell| cell.blob_start().is_some()));
    let row = |cell: &Cell<'_>| Row {
        id: cell.id,
        checksum: crc32fast::hash(cell.local),
        claim: claim(cell),
    };
    cells.map_or(Page::Other, |cells| Page::Leaf(cells.iter().map(row).collect()))
}

/// Returns the number of the table's root page, if `page` is the schema page that defines it.
pub fn packages_root(page: &[u8], number: u64) -> Option<u64> {
    cells(page, number)?.iter().find_map(|cell| {
        // The columns are the kind of object, its name, its table's name, its root and its SQL.
        let mut rest = cell.local;
        let mut next = || varint(&mut rest);
        let (start, _, _, _, width) = (next()?, next()?, next()?, next()?, next()?);
        let values = cell.local.get(usize::try_from(start).ok()?..)?;
        let root = values.strip_prefix(b"tablePackagesPackages")?;
        Endian::Big.read(root, 0, (1..=4).contains(&width).then_some(width)?).ok()
    })
}

fn children(page: &[u8], number: u64) -> Option<Vec<u64>> {
    let (header, cells) = cell_starts(page, number, INTERIOR)?;
    let pointers = cells.into_iter().chain([header + 8]);
    pointers.map(|start| Endian::Big.read(page, start, 4).ok()).collect()
}

fn cells(page: &[u8], number: u64) -> Option<Vec<Cell<'_>>> {
    let (page_size, mut free_bytes) = (page.len() as u64, page.len());
    let cell = |start: u64| {
        let mut rest = page.get(usize::try_from(start).ok()?..)?;
        let (size, id) = (varint(&mut rest)?, varint(&mut rest)?);
        let length = local_length(size, page_size);
        let local = slice(rest, 0, length).ok()?;
        // Cells that overlap would make a page cost more than its size.
        free_bytes = free_bytes.checked_sub(local.len())?;
        let overflow = if length < size { Endian::Big.read(rest, length, 4).ok()? } else { 0 };
        Some(Cell { id, size, local, overflow })
    };
    cell_starts(page, number, LEAF)?.1.into_iter().map(cell).collect()
}

/// Returns the offsets of the page's header and of each cell, if the page is of this `kind`.
fn cell_starts(page: &[u8], number: u64, kind: u8) -> Option<(u64, Vec<u64>)> {
    let header = if number == 1 { FILE_HEADER_BYTES } else { 0 };
    let read = |offset, width| Endian::Big.read(page, header + offset, width).ok();
    let count = read(3, 2).filter(|_| read(0, 1) == Some(kind.into()))?;
    let first = if kind == INTERIOR { 12 } else { 8 };
    Some((header, (0..count).map(|cell| read(first + 2 * cell, 2)).collect::<Option<_>>()?))
}

/// Returns how many bytes of a record stay on its leaf page, by SQLite's formula.
fn local_length(size: u64, page_size: u64) -> u64 {
    let (most, least) = (page_size - 35, (page_size - 12) * 32 / 255 - 23);
    if size <= most {
        return size;
    }
    Some(least + (size - least) % (page_size - 4)).filter(|&it| it <= most).unwrap_or(least)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}
