//! The segments of an ELF file, from its first bytes.

use crate::declared::{Damage, Endian, slice};

pub const MAGIC: &[u8] = b"\x7fELF";
const LOADED: u64 = 1;
const EXECUTABLE: u64 = 1;
const WRITABLE: u64 = 2;

#[derive(Debug)]
pub struct Elf {
    pub endian: Endian,
    /// The width of an address: 4 or 8.
    pub word: u64,
    /// Those that are loaded into memory, in the file's order.
    pub segments: Vec<Segment>,
}

#[derive(Debug)]
pub struct Segment {
    pub offset: u64,
    pub size: u64,
    pub address: u64,
    pub writable: bool,
    pub executable: bool,
}

impl Segment {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }
}

impl Elf {
    /// `None` for a file that could not be run. It is no metadata, and so no damage.
    pub fn parse(head: &[u8]) -> Option<Self> {
        let word = if head.get(4)? == &1 { 4 } else { 8 };
        let endian = if head.get(5)? == &1 { Endian::Little } else { Endian::Big };
        let mut segments = segments(head, endian, word).ok()?;
        segments.sort_by_key(|segment| segment.offset);
        Some(Self { endian, word, segments })
    }

    /// Where in the file the byte at `address` is.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let distance =
                address.checked_sub(segment.address).filter(|&distance| distance < segment.size)?;
            segment.offset.checked_add(distance)
        })
    }
}

fn segments(head: &[u8], endian: Endian, word: u64) -> Result<Vec<Segment>, Damage> {
    let table = endian.read(head, 24 + word, word)?;
    let (entry_bytes, count) = (8 + 6 * word, endian.read(head, 32 + 3 * word, 2)?);
    let mut segments = Vec::new();
    for number in 0..count {
        let entry = slice(head, table.saturating_add(number * entry_bytes), entry_bytes)?;
        let flags = endian.read(entry, if word == 8 { 4 } else { 24 }, 4)?;
        if endian.read(entry, 0, 4)? == LOADED {
            segments.push(Segment {
                offset: endian.read(entry, word, word)?,
                address: endian.read(entry, 2 * word, word)?,
                size: endian.read(entry, 4 * word, word)?,
                writable: flags & WRITABLE != 0,
                executable: flags & EXECUTABLE != 0,
            });
        }
    }
    Ok(segments)
}
