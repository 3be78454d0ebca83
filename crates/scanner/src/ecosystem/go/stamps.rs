//! Finds stamps, the strings set with the linker's `-X`, when the build did not record the flag.
//!
//! The compiler packs strings end to end, but the linker ends each of its own with a zero byte. So
//! a stamp is a constant that ends in one, and that a variable points to. The symbol table, unless
//! it was stripped, then gives the variable's name.

use std::collections::BTreeMap;
use std::io;

use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::symbols::{self, MAX_NAME_BYTES, Symbol, TOOLCHAIN_VARIABLE};
use crate::declared::Window;
use crate::ecosystem::native::elf::Elf;

/// A version may start this far before its first dot, and end `MAX_BYTES_AFTER_DOT` after it.
pub const MAX_BYTES_BEFORE_DOT: usize = 8;
const MAX_BYTES_AFTER_DOT: usize = 64;
const MAX_CONSTANTS: usize = 1 << 15;
const MAX_STAMPS: usize = 8;
const MAX_NAMES: usize = 4096;
const NAME_ENDING: &[u8] = b".str\0";

/// A variable that was set to something like a version.
pub struct Stamp {
    /// This is the variable's name, such as `main.version`, if it is known.
    pub variable: Option<String>,
    pub value: String,
}

/// The ends of the constants that may be stamps, by the offset of their zero byte.
#[derive(Default)]
pub struct Constants(BTreeMap<u64, Vec<u8>>);

/// The stamps that variables point to, each with its address.
#[derive(Default)]
pub struct Stamps(Vec<(u64, String)>);

/// Lists the positions of the dots that stand between digits, and have room for a version before them.
pub fn version_dots(chunk: &[u8]) -> impl Iterator<Item = usize> {
    let is_digit = |at: usize| chunk.get(at).is_some_and(u8::is_ascii_digit);
    let dots = memchr_iter(b'.', chunk).filter(|&dot| dot >= MAX_BYTES_BEFORE_DOT);
    dots.filter(move |&dot| is_digit(dot + 1) && is_digit(dot - 1))
}

impl Constants {
    /// Consecutive chunks must overlap by this many bytes, so that no version is split.
    pub const OVERLAP: usize = MAX_BYTES_BEFORE_DOT + MAX_BYTES_AFTER_DOT;

    /// Keeps the text around `dot`, one of the [`version_dots`], if a zero byte soon follows.
    pub fn keep(&mut self, offset: u64, chunk: &[u8], dot: usize) {
        let rest = &chunk[dot..chunk.len().min(dot + MAX_BYTES_AFTER_DOT)];
        if let Some(length) = memchr(0, rest).filter(|_| self.0.len() < MAX_CONSTANTS) {
            let end = dot + length;
            let text = || chunk[dot - MAX_BYTES_BEFORE_DOT..end].to_vec();
            self.0.entry(offset + end as u64).or_insert_with(text);
        }
    }

    /// Returns the constants that `variables` point to.
    pub fn stamps(&self, elf: &Elf, variables: &[u8]) -> Stamps {
        let stamp = |(_, address, length): (u64, u64, u64)| {
            let ending = self.0.get(&elf.offset_of(address)?.checked_add(length)?)?;
            let text = ending.get(ending.len().checked_sub(length.try_into().ok()?)?..)?;
            Some((address, str::from_utf8(text).ok()?.to_owned()))
        };
        let strings = symbols::strings(elf, variables, Self::OVERLAP);
        Stamps(strings.filter_map(stamp).take(MAX_STAMPS).collect())
    }
}

impl Stamps {
    /// Reads the rest of the file for its symbols. The toolchain's own stamp is left out.
    pub fn named(self, elf: &Elf, window: &mut Window<'_>) -> io::Result<Vec<Stamp>> {
        let is_toolchain = |value: &str| value.starts_with("go");
        if self.0.iter().all(|(_, value)| is_toolchain(value)) {
            return Ok(Vec::new());
        }
        let symbols = Symbols::read(&self.0, elf, window)?;
        let table = self.0.iter().find_map(|(address, value)| {
            let (start, _) = symbols.names.iter().find(|(_, name)| *name == TOOLCHAIN_VARIABLE)?;
            start.checked_sub(*symbols.name_offsets.get(address).filter(|_| is_toolchain(value))?)
        });
        let name_of = |address| symbols.names.get(&(table? + symbols.name_offsets.get(&address)?));
        let own = self.0.into_iter().filter(|(_, value)| !is_toolchain(value));
        Ok(own.map(|(at, value)| Stamp { variable: name_of(at).cloned(), value }).collect())
    }
}

/// The symbols of the stamps.
#[derive(Default)]
struct Symbols {
    /// This maps a stamp's address to the offset of its name in the string table.
    name_offsets: BTreeMap<u64, u64>,
    /// This maps offsets in the file to the names of stamped variables that start there.
    names: BTreeMap<u64, String>,
}

impl Symbols {
    fn read(stamps: &[(u64, String)], elf: &Elf, window: &mut Window<'_>) -> io::Result<Self> {
        let mut symbols = Self::default();
        let symbol = |(address, value): &(u64, String)| {
            (*address, Symbol::new(elf, *address, value.len() as u64 + 1))
        };
        let wanted: Vec<_> = stamps.iter().map(symbol).collect();
        window.for_each_chunk(u64::MAX, MAX_NAME_BYTES, |offset, chunk| {
            for (address, symbol) in &wanted {
                let name_offset = symbol.name_offset(elf, chunk);
                symbols.name_offsets.extend(name_offset.map(|name_offset| (*address, name_offset)));
            }
            for end in memmem::find_iter(chunk, NAME_ENDING) {
                let from = end.saturating_sub(MAX_NAME_BYTES);
                let start = memrchr(0, &chunk[from..end]).map(|zero| from + zero + 1);
                if let Some(start) = start.filter(|_| symbols.names.len() < MAX_NAMES) {
                    let name = String::from_utf8_lossy(&chunk[start..end]).into_owned();
                    symbols.names.insert(offset + start as u64, name);
                }
            }
        })?;
        Ok(symbols)
    }
}
