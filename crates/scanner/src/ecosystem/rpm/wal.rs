//! SQLite's write-ahead log, which holds the pages that were changed since the last checkpoint.
//!
//! The log and its database may come in different layers, so each is read alone into an
//! [`Outline`] of its pages, and the two are joined once the layers are stacked.

use std::collections::{BTreeMap, HashSet};

use super::btree::{self, Outline, Page, Row};
use super::header;
use crate::declared::{Claim, Endian, ParseError, ParseResult, ParsedFile, Spool};

const HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
/// A log's magic number also has the lowest bit set if its checksums read words as big-endian.
const MAGIC: u64 = 0x377f_0682;
/// Keeping one page's offset and outline takes this much memory.
const MEMORY_BYTES_PER_PAGE: usize = 96;
/// A freed page may still hold copies of rows, so a header may be read more than once.
const MAX_READS_PER_ROW: u64 = 4;
const LOG_MISMATCH: ParseError = ParseError::Malformed("it does not fit the database beside it");

pub fn read(log: &Spool, parsed: &mut ParsedFile) -> ParseResult {
    if log.size <= HEADER_BYTES {
        return Ok(());
    }
    let (page_size, offsets) = committed_pages(log, parsed)?;
    let page = |number: u64| log.read(*offsets.get(&number)?, page_size).ok();
    let mut outline = Outline { page_size, ..Outline::default() };
    let mut bytes_left = MAX_READS_PER_ROW * log.size;
    for &number in offsets.keys() {
        let bytes = page(number).ok_or(ParseError::Malformed("it is truncated"))?;
        outline.root = outline.root.or_else(|| btree::packages_root(&bytes, number));
        let summary = btree::outline(&bytes, number, |cell| {
            let blob = cell.blob(page, &mut bytes_left)?;
            parsed.claim(header::claim(&blob).ok()?).ok()
        });
        parsed.spend(summary.bytes())?;
        outline.pages.insert(number, summary);
    }
    if bytes_left == 0 {
        return Err(ParseError::Malformed("its rows overlap"));
    }
    if !outline.pages.is_empty() {
        parsed.outline = outline.encode();
    }
    Ok(())
}

/// Returns the page size, and the offset of each page's last committed copy. As in SQLite, the log
/// ends at the first frame that is truncated, has a wrong checksum, or has an earlier log's salt.
fn committed_pages(log: &Spool, parsed: &mut ParsedFile) -> ParseResult<(u64, BTreeMap<u64, u64>)> {
    let header = log.read(0, HEADER_BYTES)?;
    let (magic, page_size) = (Endian::Big.read(&header, 0, 4)?, Endian::Big.read(&header, 8, 4)?);
    if magic & !1 != MAGIC || !btree::is_page_size(page_size) {
        return Err(ParseError::Malformed("it is no write-ahead log of SQLite"));
    }
    let mut checksum = Checksum { is_big_endian: magic & 1 == 1, sums: [0; 2] };
    checksum.add(&header[..24]);
    let (mut committed, mut pending) = (BTreeMap::new(), Vec::new());
    if !checksum.equals(&header[24..]) {
        return Ok((page_size, committed));
    }
    let frame_bytes = FRAME_HEADER_BYTES + page_size;
    for position in 0..(log.size - HEADER_BYTES) / frame_bytes {
        let start = HEADER_BYTES + position * frame_bytes;
        let frame = log.read(start, frame_bytes)?;
        checksum.add(&frame[..8]);
        checksum.add(&frame[24..]);
        let number = Endian::Big.read(&frame, 0, 4)?;
        if number == 0 || frame[8..16] != header[16..24] || !checksum.equals(&frame[16..24]) {
            break;
        }
        parsed.spend(MEMORY_BYTES_PER_PAGE)?;
        pending.push((number, start + FRAME_HEADER_BYTES));
        // Only a transaction's last frame states the size of the database.
        if frame[4..8] != [0; 4] {
            committed.extend(pending.drain(..));
        }
    }
    Ok((page_size, committed))
}

struct Checksum {
    is_big_endian: bool,
    sums: [u32; 2],
}

impl Checksum {
    fn add(&mut self, bytes: &[u8]) {
        let word = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let [first, second] = &mut self.sums;
        for &[left, right] in bytes.as_chunks::<4>().0.as_chunks::<2>().0 {
            *first = first.wrapping_add(word(left)).wrapping_add(*second);
            *second = second.wrapping_add(word(right)).wrapping_add(*first);
        }
    }

    fn equals(&self, stored: &[u8]) -> bool {
        self.sums.map(u32::to_be_bytes).as_flattened() == stored
    }
}

/// Returns the packages that rpm sees: the table's rows once the log's pages replace the old ones.
pub fn apply(database: &ParsedFile, log: &ParsedFile) -> ParseResult<Vec<Claim>> {
    let old = Outline::decode(&database.outline).unwrap_or_default();
    let new = Outline::decode(&log.outline).ok_or(LOG_MISMATCH)?;
    if old.root.is_some() && old.page_size != new.page_size {
        return Err(LOG_MISMATCH);
    }
    let old_rows: BTreeMap<_, _> =
        old.pages.values().flat_map(Page::rows).map(|row| (row.id, row)).collect();
    // If the log lacks part of a row's header, the row has only moved or its neighbours changed.
    let unchanged = |row: &Row| {
        let old = old_rows.get(&row.id).filter(|old| old.checksum == row.checksum)?;
        database.claims.get(old.claim?)
    };

    let (mut claims, mut seen_pages, mut seen_rows) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut pending = vec![new.root.or(old.root).ok_or(LOG_MISMATCH)?];
    while let Some(number) = pending.pop() {
        let logged = new.pages.get(&number);
        match logged.or_else(|| old.pages.get(&number)).filter(|_| seen_pages.insert(number)) {
            Some(Page::Interior(children)) => pending.extend(children.iter().rev()),
            Some(Page::Leaf(rows)) => {
                for row in rows.iter().filter(|row| seen_rows.insert(row.id)) {
                    let written = logged.and(row.claim).and_then(|at| log.claims.get(at));
                    claims.push(written.or_else(|| unchanged(row)).ok_or(LOG_MISMATCH)?.clone());
                }
            }
            Some(Page::Other) | None => return Err(LOG_MISMATCH),
        }
    }
    Ok(claims)
}
