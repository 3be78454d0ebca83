//! Finds a Go program's string variables and their symbols.
//!
//! Symbols are found by searching, because the section table may come after the symbol and string
//! tables.

use memchr::memmem;

use crate::ecosystem::native::elf::Elf;

pub const MAX_NAME_BYTES: usize = 256;
/// Every program has this variable, which shows where the string table of symbol names starts.
pub const TOOLCHAIN_VARIABLE: &str = "runtime.buildVersion";

/// A symbol's address and size, as its entry in the symbol table has them.
pub struct Symbol(Vec<u8>);

impl Symbol {
    pub fn new(elf: &Elf, address: u64, size: u64) -> Self {
        Self([address, size].map(|word| elf.endian.write(word, elf.word)).concat())
    }

    /// Returns the offset of the symbol's name in the string table, if its entry is in `chunk`.
    pub fn name_offset(&self, elf: &Elf, chunk: &[u8]) -> Option<u64> {
        // An entry starts with its name's offset. Its address and size follow after one word.
        let starts = memmem::find_iter(chunk, &self.0).map(|at| at as u64);
        let start = starts.filter_map(|at| at.checked_sub(elf.word)).last()?;
        elf.endian.read(chunk, start, 4).ok()
    }
}

/// Lists what may be short strings in `data`. Each is its position, and the address and the length
/// that a Go string consists of.
pub fn strings(elf: &Elf, data: &[u8], max_length: usize) -> impl Iterator<Item = (u64, u64, u64)> {
    let word = |position| elf.endian.read(data, position, elf.word).ok();
    (0..data.len() as u64 / elf.word).filter_map(move |number| {
        let position = number * elf.word;
        let length = word(position + elf.word).filter(|it| (1..=max_length as u64).contains(it))?;
        Some((position, word(position)?, length))
    })
}
