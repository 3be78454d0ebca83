//! Finds the build information that Go's linker writes.
//!
//! Since Go 1.18 the compiler's version and the list of modules follow a marker directly. Before,
//! the marker held pointers to strings that stream past earlier, so likely ones are kept in case.

use std::io;

use memchr::memmem;

use super::modules;
use crate::ecosystem::native::elf::Elf;

use crate::declared::{Damage, Facts, Window};

const MARKER: &[u8] = b"\xff Go buildinf:";
const MARKER_ALIGNMENT: u64 = 16;
const HEADER_BYTES: usize = 32;
const INLINE_STRINGS: u8 = 2;
const VERSION_START: &[u8] = b"go1.";
const MODULES_START: &[u8] =
    b"\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6path\t";
const MODULES_END: &[u8] = b"\xf9\x32\x43\x31\x86\x18\x20\x72\x00\x82\x42\x10\x41\x16\xd8\xf2";
/// The largest programs list about 2,000 modules in 200 KiB.
const MODULES_BYTES: usize = 1 << 20;
const VERSION_BYTES: usize = 64;
const MOST_VERSIONS: usize = 4096;

/// What an old Go program's pointers may lead to.
#[derive(Default)]
pub struct Strings {
    /// By offset in the file.
    versions: Vec<(u64, Vec<u8>)>,
    modules: Option<String>,
}

impl Strings {
    /// Reads the constants, which end where the first writable segment starts.
    pub fn collect(elf: &Elf, window: &mut Window<'_>) -> io::Result<Self> {
        let mut strings = Self::default();
        let Some(last) = elf.segments.iter().take_while(|segment| !segment.writable).last() else {
            return Ok(strings);
        };
        // Some linkers put the constants in with the code, and some before it.
        let before_code =
            last.executable && elf.segments.first().is_some_and(|first| !first.executable);
        let constants = if before_code { &elf.segments[0] } else { last };
        window.skip_to(constants.offset)?;
        let mut needles = vec![VERSION_START, MODULES_START];
        while strings.versions.len() < MOST_VERSIONS
            && let Some(found) = window.find(&needles, constants.end())?
        {
            if found == VERSION_START {
                strings.versions.push((window.position(), window.peek(VERSION_BYTES)?.to_vec()));
            } else {
                strings.modules = modules(window.peek(MODULES_BYTES)?);
                needles.pop();
            }
            window.skip(1)?;
        }
        Ok(strings)
    }

    /// Follows the pointer in `header` to an address and a length, and those to the version.
    fn version(&self, elf: &Elf, header: &[u8], window: &mut Window<'_>) -> Option<String> {
        let word = |bytes: &[u8], offset| elf.endian.read(bytes, offset, elf.word).ok();
        window.skip_to(elf.offset_of(word(header, 16)?)?).ok()?;
        let string = window.peek(16).ok()?;
        let (offset, length) = (elf.offset_of(word(string, 0)?)?, word(string, elf.word)?);
        let (_, text) = self.versions.iter().find(|(start, _)| *start == offset)?;
        Some(String::from_utf8_lossy(text.get(..length.try_into().ok()?)?).into_owned())
    }
}

/// Looks for the marker up to `end`, and says whether this is a Go program.
pub fn read(
    elf: &Elf,
    strings: &Strings,
    window: &mut Window<'_>,
    end: u64,
    facts: &mut Facts,
) -> Result<bool, Damage> {
    while window.find(&[MARKER], end)?.is_some() {
        let header = window.peek(HEADER_BYTES)?.to_vec();
        let is_aligned = window.position().is_multiple_of(MARKER_ALIGNMENT);
        if !is_aligned || header.len() < HEADER_BYTES || u64::from(header[14]) != elf.word {
            window.skip(MARKER.len())?;
            continue;
        }
        let (version, modules) = if header[15] & INLINE_STRINGS == 0 {
            (strings.version(elf, &header, window), strings.modules.clone())
        } else {
            window.skip(HEADER_BYTES)?;
            let version = String::from_utf8_lossy(&inline_string(window)?).into_owned();
            (Some(version), modules(&inline_string(window)?))
        };
        modules::claim_all(&version.unwrap_or_default(), &modules.unwrap_or_default(), facts)?;
        return Ok(true);
    }
    Ok(false)
}

/// A string after its length, which is a varint.
fn inline_string(window: &mut Window<'_>) -> Result<Vec<u8>, Damage> {
    let damaged = || Damage::Malformed("its Go build information is damaged");
    let prefix = window.peek(4)?;
    let digits = prefix.iter().position(|&byte| byte < 0x80).ok_or_else(damaged)? + 1;
    let length = prefix[..digits]
        .iter()
        .rev()
        .fold(0, |length, byte| length << 7 | usize::from(byte & 0x7f));
    window.skip(digits)?;
    let string = window.peek(length.min(MODULES_BYTES))?.to_vec();
    window.skip(string.len())?;
    if string.len() == length { Ok(string) } else { Err(damaged()) }
}

/// The text between the two 16-byte sentinels.
fn modules(bytes: &[u8]) -> Option<String> {
    let text = bytes.get(MODULES_END.len()..memmem::find(bytes, MODULES_END)?)?;
    Some(String::from_utf8_lossy(text).into_owned())
}
