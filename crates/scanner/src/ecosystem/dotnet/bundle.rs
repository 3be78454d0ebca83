//! Reads a single-file .NET program: the host, then the application's files, then a list of them.

use std::io::Read;

use memchr::memmem;

use super::reader::claim_all;
use crate::declared::{Endian, ParseError, ParseResult, ParsedFile, Spool, Window, parse_json};

/// Every host's variables have this right after the list's offset, which is 0 without a bundle.
const SIGNATURE: &[u8] = b"\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32\
    \x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae";
/// The list starts with its format's two version numbers and the number of files.
const ID_OFFSET: u64 = 12;

/// Returns the offset of the list of files, or `None` unless these are a bundle's variables.
pub fn list_offset(variables: &[u8]) -> Option<u64> {
    let start = memmem::find(variables, SIGNATURE)?.checked_sub(8)?;
    Endian::Little.read(variables, start as u64, 8).ok().filter(|&offset| offset > 0)
}

/// Reads the bundled `deps.json`, which is never compressed. `size` is the file's size.
pub fn read(window: &mut Window<'_>, list: u64, size: u64, parsed: &mut ParsedFile) -> ParseResult {
    let start = window.position();
    let rest = Spool::new(window.by_ref(), size.saturating_sub(start))?;
    let bytes = |offset: u64, length| {
        let misplaced = ParseError::Malformed("its .NET bundle is damaged");
        rest.read(offset.checked_sub(start).ok_or(misplaced)?, length)
    };
    let number = |offset, width| Endian::Little.read(&bytes(offset, width)?, 0, width);
    if number(list, 4)? < 2 {
        return Err(ParseError::Unread(".NET Core 3's bundler"));
    }
    let place = list + ID_OFFSET + 1 + number(list + ID_OFFSET, 1)?;
    let (offset, length) = (number(place, 8)?, number(place + 8, 8)?);
    if length == 0 {
        return Err(ParseError::Malformed("its .NET bundle has no deps.json to name its packages"));
    }
    claim_all(parse_json(&crate::declared::decode(&bytes(offset, length)?))?, parsed);
    Ok(())
}
