//! The segments of an ELF file, from its first bytes.

use crate::declared::{Damage, Endian, slice};

pub const MAGIC: &[u8] = b"\x7fELF";
const LOADED: u64 = 1;
const DYNAMIC: u64 = 2;
const INTERPRETER: u64 = 3;
const FIXED_ADDRESS_PROGRAM: u64 = 2;
const EXECUTABLE: u64 = 1;
const WRITABLE: u64 = 2;

#[derive(Debug)]
pub struct Elf {
    pub endian: Endian,
    /// The width of an address: 4 or 8.
    pub word: u64,
    /// Those that are loaded into memory, in the file's order.
    pub segments: Vec<Segment>,
    /// The one that tells the dynamic linker where things are.
    pub dynamic: Option<Segment>,
    /// Whether its headers say that it can be started.
    pub starts: bool,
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
        let starts = endian.read(head, 16, 2).ok()? == FIXED_ADDRESS_PROGRAM;
        let mut elf = Self { endian, word, segments: Vec::new(), dynamic: None, starts };
        elf.read_segments(head).ok()?;
        elf.segments.sort_by_key(|segment| segment.offset);
        Some(elf)
    }

    /// Where in the file the byte at `address` is.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let distance =
                address.checked_sub(segment.address).filter(|&distance| distance < segment.size)?;
            segment.offset.checked_add(distance)
        })
    }

    /// The values of `tag` in `dynamic`, the bytes of that segment.
    pub fn dynamic_values(&self, dynamic: &[u8], tag: u64) -> Vec<u64> {
        let read = |index: u64| self.endian.read(dynamic, index * self.word, self.word).ok();
        let entries = (0..).map_while(|entry| read(2 * entry).zip(read(2 * entry + 1)));
        entries
            .take_while(|&(own, _)| own != 0)
            .filter(|&(own, _)| own == tag)
            .map(|it| it.1)
            .collect()
    }

    fn read_segments(&mut self, head: &[u8]) -> Result<(), Damage> {
        let Self { endian, word, .. } = *self;
        let table = endian.read(head, 24 + word, word)?;
        let (entry_bytes, count) = (8 + 6 * word, endian.read(head, 32 + 3 * word, 2)?);
        for number in 0..count {
            let entry = slice(head, table.saturating_add(number * entry_bytes), entry_bytes)?;
            let flags = endian.read(entry, if word == 8 { 4 } else { 24 }, 4)?;
            let segment = Segment {
                offset: endian.read(entry, word, word)?,
                address: endian.read(entry, 2 * word, word)?,
                size: endian.read(entry, 4 * word, word)?,
                writable: flags & WRITABLE != 0,
                executable: flags & EXECUTABLE != 0,
            };
            match endian.read(entry, 0, 4)? {
                LOADED => self.segments.push(segment),
                DYNAMIC => self.dynamic = Some(segment),
                INTERPRETER => self.starts = true,
                _ => {}
            }
        }
        Ok(())
    }
}
