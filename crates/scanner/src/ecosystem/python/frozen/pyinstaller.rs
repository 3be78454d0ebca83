//! PyInstaller's programs: a bootloader, followed by an archive that holds an archive of modules.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use memchr::memmem;

use super::is_worth_reading;
use crate::declared::Endian::Big;
use crate::declared::{ParseError, ParseResult, Spool, slice};
use crate::ecosystem::native::elf;
use crate::ecosystem::python::marshal::{self, Value};
use crate::layer::{FileHead, Members};

const COOKIE: &[u8] = b"MEI\x0c\x0b\x0a\x0b\x0e";
const COOKIE_BYTES: u64 = 88;
/// Section headers or a signature may follow the cookie.
const TAIL_BYTES: u64 = 1 << 20;
const ENTRY_HEADER_BYTES: u64 = 18;
/// This header marks bytecode as hash-based, since the size of its source is not known.
const BYTECODE_FLAGS: [u8; 12] = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
/// At most this much is read of the list of modules, and of a module that may state a version.
const MAX_MARSHALLED_BYTES: u64 = 4 << 20;
const MALFORMED: ParseError = ParseError::Malformed("its list of Python modules is damaged");

/// The bootloader contains `_MEIPASS`, the name of a variable that it passes to itself.
pub fn recognizes(file: &FileHead<'_>) -> bool {
    file.head.starts_with(elf::MAGIC) && memmem::find(file.head, b"_MEIPASS").is_some()
}

pub fn read(spool: &Spool, members: &mut Members<'_>) -> ParseResult {
    let tail_start = spool.size.saturating_sub(TAIL_BYTES);
    let tail = spool.read(tail_start, spool.size - tail_start)?;
    let cookies = memmem::rfind_iter(&tail, COOKIE).filter_map(|at| {
        let field = |number: u64| Big.read(&tail[at..], 8 + 4 * number, 4).ok();
        let start = (tail_start + at as u64 + COOKIE_BYTES).checked_sub(field(0)?)?;
        (field(1)? + field(2)? + COOKIE_BYTES == field(0)?).then_some((start, field(1)?, field(2)?))
    });
    // A bare bootloader, as PyInstaller itself ships, has no archive.
    let Some((start, table_offset, table_bytes)) = { cookies }.next() else { return Ok(()) };
    let table = spool.read(start + table_offset, table_bytes)?;

    let (mut at, mut unread) = (0, spool.size);
    while at < table_bytes {
        let entry = slice(&table, at, Big.read(&table, at, 4)?.max(ENTRY_HEADER_BYTES))?;
        at += entry.len() as u64;
        let [offset, stored, size] = [4, 8, 12].map(|field| Big.read(entry, field, 4));
        let (offset, stored, size) = (start + offset?, stored?, size?);
        let name = entry[18..].split(|&byte| byte == 0).next().unwrap_or_default();
        let part = Section::new(spool, offset, stored, &mut unread)?;
        match entry[17] {
            b'z' => read_modules(&part, members)?,
            b'b' | b'x' if !is_worth_reading(&String::from_utf8_lossy(name)) => {}
            b'b' | b'x' if entry[16] == 0 => members.read(name, size, part)?,
            b'b' | b'x' => members.read(name, size, ZlibDecoder::new(part))?,
            _ => {}
        }
    }
    Ok(())
}

/// After `PYZ\0` come Python's magic number and the offset of a marshalled list of the modules.
fn read_modules(archive: &Section<'_>, members: &mut Members<'_>) -> ParseResult {
    let Section { spool, start, end } = *archive;
    let header = spool.read(start, 12)?;
    let (magic, table_start) = (&header[4..8], start + Big.read(&header, 8, 4)?);
    let table =
        spool.read(table_start, end.saturating_sub(table_start).min(MAX_MARSHALLED_BYTES))?;
    let (mut memory, mut unread, mut is_readable) =
        (members.budget().reservation(), end - start, true);
    memory.grow(2 * table.len() * size_of::<Value<'_>>())?;
    let modules =
        marshal::parse(&table, u16::from_le_bytes([magic[0], magic[1]])).ok_or(MALFORMED)?;

    for module in modules.items() {
        let [name, place] = module.items() else { return Err(MALFORMED) };
        let numbers = place.items().iter().map(|it| u64::try_from(it.number()?).ok());
        let Some(&[kind, offset, stored]) = numbers.collect::<Option<Vec<_>>>().as_deref() else {
            return Err(MALFORMED);
        };
        let path = name.text().ok_or(MALFORMED)?.replace('.', "/");
        let path = match kind {
            0 => format!("{path}.pyc"),
            1 => format!("{path}/__init__.pyc"),
            _ => continue,
        };
        let (part, mut code) =
            (Section::new(spool, start + offset, stored, &mut unread)?, Vec::new());
        if is_readable && is_worth_reading(&path) {
            // Old versions of PyInstaller could encrypt the modules. Their names are still listed.
            is_readable =
                ZlibDecoder::new(part).take(MAX_MARSHALLED_BYTES).read_to_end(&mut code).is_ok();
            let file = magic.chain(&BYTECODE_FLAGS[..]).chain(&code[..]);
            members.read(path.as_bytes(), 16 + code.len() as u64, file)?;
        } else {
            members.list(path.as_bytes(), stored, 0)?;
        }
    }
    Ok(())
}

/// A range of the program's bytes, which can be read as a stream.
struct Section<'a> {
    spool: &'a Spool,
    start: u64,
    end: u64,
}

impl<'a> Section<'a> {
    /// Sections that add up to more than `unread` must overlap. They are refused, because the same
    /// bytes could be read without end.
    fn new(spool: &'a Spool, start: u64, length: u64, unread: &mut u64) -> ParseResult<Self> {
        *unread = unread.checked_sub(length).ok_or(ParseError::Malformed("its entries overlap"))?;
        Ok(Self { spool, start, end: start + length })
    }
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min((self.end - self.start).try_into().unwrap_or(usize::MAX));
        let count = self.spool.bytes.read_at(&mut buffer[..wanted], self.start)?;
        self.start += count as u64;
        Ok(count)
    }
}
