//! Parses the segments of an ELF file from its first bytes.

use elf::abi;
use elf::dynamic::DynamicTable;
use elf::endian::AnyEndian;
use elf::file::{Class, FileHeader};
use elf::segment::{ProgramHeader, SegmentTable};

use crate::declared::Endian;

pub const MAGIC: &[u8] = &abi::ELFMAGIC;

#[derive(Debug)]
pub struct Elf {
    pub endian: Endian,
    /// An address has this many bytes: 4 or 8.
    pub word: u64,
    /// These are the segments that are loaded into memory, in the file's order.
    pub segments: Vec<Segment>,
    /// This segment tells the dynamic linker where its tables are.
    pub dynamic: Option<Segment>,
    /// This is true if the headers describe a program that can be started.
    pub is_runnable: bool,
    header: FileHeader<AnyEndian>,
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

impl From<ProgramHeader> for Segment {
    fn from(header: ProgramHeader) -> Self {
        Self {
            offset: header.p_offset,
            size: header.p_filesz,
            address: header.p_vaddr,
            writable: header.p_flags & abi::PF_W != 0,
            executable: header.p_flags & abi::PF_X != 0,
        }
    }
}

impl Elf {
    /// Returns `None` if the headers cannot be parsed. That is not reported as an error.
    pub fn parse(head: &[u8]) -> Option<Self> {
        // Linux runs a program whatever its other identifying bytes say, so they are not checked.
        let (class, word) = match *head.get(abi::EI_CLASS)? {
            abi::ELFCLASS32 => (Class::ELF32, 4),
            _ => (Class::ELF64, 8),
        };
        let (order, endian) = match *head.get(abi::EI_DATA)? {
            abi::ELFDATA2LSB => (AnyEndian::Little, Endian::Little),
            _ => (AnyEndian::Big, Endian::Big),
        };
        let header =
            FileHeader::parse_tail((order, class, 0, 0), head.get(abi::EI_NIDENT..)?).ok()?;
        let table = SegmentTable::new(order, class, head.get(header.e_phoff.try_into().ok()?..)?);
        let entries = (0..header.e_phnum.into()).map(|number| table.get(number).ok());
        let entries: Vec<_> = entries.collect::<Option<_>>()?;
        let of_type =
            |kind| entries.iter().filter(move |it| it.p_type == kind).map(|&it| it.into());
        let mut segments: Vec<Segment> = of_type(abi::PT_LOAD).collect();
        segments.sort_by_key(|segment| segment.offset);
        let is_runnable = header.e_type == abi::ET_EXEC || of_type(abi::PT_INTERP).next().is_some();
        Some(Self {
            endian,
            word,
            segments,
            dynamic: of_type(abi::PT_DYNAMIC).next_back(),
            is_runnable,
            header,
        })
    }

    /// Returns the file offset of the byte that is loaded at `address`.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let distance =
                address.checked_sub(segment.address).filter(|&distance| distance < segment.size)?;
            segment.offset.checked_add(distance)
        })
    }

    /// Returns the values of `tag`. `dynamic` holds the bytes of the dynamic segment.
    pub fn dynamic_values(&self, dynamic: &[u8], tag: i64) -> Vec<u64> {
        let table = DynamicTable::new(self.header.endianness, self.header.class, dynamic);
        let entries = table.iter().take_while(|entry| entry.d_tag != abi::DT_NULL);
        entries.filter(|entry| entry.d_tag == tag).map(|entry| entry.d_val()).collect()
    }
}
