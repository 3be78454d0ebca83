//! Numbers in binary formats.

use super::error::{ParseError, ParseResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Reads the unsigned number of `width` bytes, at most 8, that starts at `offset`.
    pub fn read(self, bytes: &[u8], offset: u64, width: u64) -> ParseResult<u64> {
        let digits = slice(bytes, offset, width)?.iter();
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Ok(if self == Self::Big { digits.fold(0, push) } else { digits.rev().fold(0, push) })
    }

    /// Encodes the lowest `width` bytes of `number`.
    pub fn write(self, number: u64, width: u64) -> Vec<u8> {
        let digits = (0..width).zip(number.to_le_bytes()).map(|(_, byte)| byte);
        let mut bytes: Vec<_> = digits.collect();
        if self == Self::Big {
            bytes.reverse();
        }
        bytes
    }
}

/// Returns a range of `bytes`. The bounds are checked, because they come from the file.
pub fn slice(bytes: &[u8], offset: u64, length: u64) -> ParseResult<&[u8]> {
    let stretch = || bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?);
    stretch().ok_or(ParseError::Malformed("an offset in it is out of bounds"))
}
