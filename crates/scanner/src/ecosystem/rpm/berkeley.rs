//! The Berkeley DB hash table of RHEL 8 and earlier.

use crate::declared::{Endian, ParseError, ParseResult, Spool, slice};

const HASH_MAGIC: u64 = 0x0006_1561;
const PAGE_HEADER_BYTES: u64 = 26;
const HASH_PAGE_TYPES: [u8; 2] = [2, 13];
const OVERFLOW_PAGE_TYPE: u8 = 7;
const INLINE_ITEM: u64 = 1;
const OVERFLOW_ITEM: u64 = 3;
/// Package 0 is a counter, and shorter than any header.
const COUNTER_BYTES: u64 = 4;

struct HashTable<'a> {
    spool: &'a Spool,
    endian: Endian,
    page_bytes: u64,
    /// Each overflow page belongs to one value, so reading more than there are means a loop.
    overflow_pages_left: u64,
}

pub fn for_each_header(spool: &Spool, visit: &mut impl FnMut(ParseResult<&[u8]>)) -> ParseResult {
    let head = spool.read(0, 36)?;
    let has_magic =
        |endian: &Endian| endian.read(&head, 12, 4).is_ok_and(|magic| magic == HASH_MAGIC);
    let endian = [Endian::Little, Endian::Big].into_iter().find(has_magic);
    let endian = endian.ok_or(ParseError::Malformed("it is not a Berkeley DB hash table"))?;
    let (page_bytes, last_page) = (endian.read(&head, 20, 4)?, endian.read(&head, 32, 4)?);
    if !(512..=65536).contains(&page_bytes) {
        return Err(ParseError::Malformed("its page size is invalid"));
    }
    let mut table =
        HashTable { spool, endian, page_bytes, overflow_pages_left: spool.size / page_bytes };
    for number in 1..=last_page {
        let page = table.page(number)?;
        if !HASH_PAGE_TYPES.contains(&page[25]) {
            continue;
        }
        // Keys and values alternate, and are laid out backwards from the page's end.
        let item_offset = |item: u64| endian.read(&page, PAGE_HEADER_BYTES + 2 * item, 2);
        let mut free_end = page_bytes;
        for item in (1..endian.read(&page, 20, 2)?).step_by(2) {
            let (start, end) = (item_offset(item)?, item_offset(item - 1)?);
            if start >= end || end > std::mem::replace(&mut free_end, start) {
                return Err(ParseError::Malformed("the items of a page overlap"));
            }
            match table.value(slice(&page, start, end - start)?) {
                Ok(value) if value.len() as u64 <= COUNTER_BYTES => {}
                Ok(value) => visit(Ok(&value)),
                Err(error) => visit(Err(error)),
            }
        }
    }
    Ok(())
}

impl HashTable<'_> {
    fn page(&self, number: u64) -> ParseResult<Vec<u8>> {
        self.spool.read(number * self.page_bytes, self.page_bytes)
    }

    fn value(&mut self, item: &[u8]) -> ParseResult<Vec<u8>> {
        match self.endian.read(item, 0, 1)? {
            INLINE_ITEM => Ok(item[1..].to_vec()),
            OVERFLOW_ITEM => self.overflow(self.endian.read(item, 4, 4)?),
            _ => Err(ParseError::Malformed("a page holds an item of an unknown type")),
        }
    }

    fn overflow(&mut self, mut next: u64) -> ParseResult<Vec<u8>> {
        let mut value = Vec::new();
        while next != 0 {
            let page = self.page(next)?;
            if page[25] != OVERFLOW_PAGE_TYPE || self.overflow_pages_left == 0 {
                return Err(ParseError::Malformed("a chain of pages is broken"));
            }
            self.overflow_pages_left -= 1;
            value.extend(slice(&page, PAGE_HEADER_BYTES, self.endian.read(&page, 22, 2)?)?);
            ParseError::check_entry_size(value.len() as u64)?;
            next = self.endian.read(&page, 16, 4)?;
        }
        Ok(value)
    }
}
