//! rpm's native database, which SUSE uses: a table of slots that point to blobs.

use crate::declared::Endian::Little;
use crate::declared::{ParseError, ParseResult, Spool, slice};

const PAGE_BYTES: u64 = 4096;
const BLOCK_BYTES: u64 = 16;
const SLOT_BYTES: usize = 16;
/// The file's header takes the place of this many slots.
const HEADER_SLOTS: usize = 2;

pub fn for_each_header(spool: &Spool, visit: &mut impl FnMut(ParseResult<&[u8]>)) -> ParseResult {
    let head = spool.read(0, 16)?;
    if !head.starts_with(b"RpmP\0\0\0\0") {
        return Err(ParseError::Malformed("it is not an NDB database of version 0"));
    }
    let slots = spool.read(0, Little.read(&head, 12, 4)? * PAGE_BYTES)?;
    let mut bytes_left = spool.size;
    for slot in slots.chunks_exact(SLOT_BYTES).skip(HEADER_SLOTS) {
        if !slot.starts_with(b"Slot") {
            visit(Err(ParseError::Malformed("a slot is damaged")));
        } else if Little.read(slot, 4, 4)? != 0 {
            let (offset, length) = (Little.read(slot, 8, 4)?, Little.read(slot, 12, 4)?);
            match spool.read(offset * BLOCK_BYTES, length * BLOCK_BYTES) {
                Ok(blob) => {
                    let left = bytes_left.checked_sub(blob.len() as u64);
                    bytes_left = left.ok_or(ParseError::Malformed("its blobs overlap"))?;
                    visit(header_in(&blob));
                }
                Err(error) => visit(Err(error)),
            }
        }
    }
    Ok(())
}

fn header_in(blob: &[u8]) -> ParseResult<&[u8]> {
    if !blob.starts_with(b"BlbS") {
        return Err(ParseError::Malformed("a slot points to no blob"));
    }
    slice(blob, 16, Little.read(blob, 12, 4)?)
}
