//! Reads a zip archive front to back, as it downloads.
//!
//! The zip crate cannot stream members whose sizes follow their data. It also holds an archive's
//! whole directory in memory, which for a large archive is more than the operator has.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::DeflateDecoder;

/// The largest real records, on a distribution's kernels, are a fraction of this.
pub const MAX_MEMBER_BYTES: u64 = 64 << 20;

const MEMBER: [u8; 4] = *b"PK\x03\x04";
const DESCRIPTOR: [u8; 4] = *b"PK\x07\x08";
const DIRECTORY_ENTRY: [u8; 4] = *b"PK\x01\x02";
const END_64: [u8; 4] = *b"PK\x06\x06";
const END_64_LOCATOR: [u8; 4] = *b"PK\x06\x07";
const END: [u8; 4] = *b"PK\x05\x06";

const HAS_DESCRIPTOR: u64 = 1 << 3;
const STORED: u64 = 0;
const DEFLATED: u64 = 8;
const ZIP_64_FIELD: u64 = 1;

pub struct Archive<R> {
    /// One decoder serves all members, since setting one up costs more than a small record.
    decoder: DeflateDecoder<R>,
    contents: Vec<u8>,
}

pub struct Member<'a> {
    pub name: String,
    pub contents: &'a [u8],
}

impl<R: BufRead> Archive<R> {
    pub fn new(reader: R) -> Self {
        Self { decoder: DeflateDecoder::new(reader), contents: Vec::new() }
    }

    /// Returns `None` only at the proper end of the archive. A truncated archive is an error.
    pub fn next_member(&mut self) -> io::Result<Option<Member<'_>>> {
        loop {
            let length = match self.bytes()? {
                MEMBER => return self.member().map(Some),
                DIRECTORY_ENTRY => self.bytes::<42>()?[24..30].chunks(2).map(number).sum(),
                END_64 => number(&self.bytes::<8>()?),
                END_64_LOCATOR => 16,
                END => return self.bytes::<18>().map(|_| None),
                _ => return Err(invalid("it is not a zip archive, or is damaged")),
            };
            io::copy(&mut self.decoder.get_mut().take(length), &mut io::sink())?;
        }
    }

    fn member(&mut self) -> io::Result<Member<'_>> {
        let header = self.bytes::<26>()?;
        let has_descriptor = number(&header[2..4]) & HAS_DESCRIPTOR != 0;
        let name = String::from_utf8_lossy(&self.field(&header[22..24])?).into_owned();
        let zip_64 = zip_64_field(&self.field(&header[24..26])?);
        let size = zip_64.unwrap_or(number(&header[18..22]));

        self.contents.clear();
        match number(&header[4..6]) {
            DEFLATED => {
                self.decoder.reset_data();
                (&mut self.decoder).take(MAX_MEMBER_BYTES).read_to_end(&mut self.contents)?
            }
            STORED => {
                let reader = self.decoder.get_mut();
                reader.take(size.min(MAX_MEMBER_BYTES)).read_to_end(&mut self.contents)?
            }
            method => return Err(invalid(format!("{name} uses compression method {method}"))),
        };
        if self.contents.len() as u64 == MAX_MEMBER_BYTES {
            return Err(invalid(format!("{name} is over {} MiB", MAX_MEMBER_BYTES >> 20)));
        }
        if self.decoder.get_mut().fill_buf()?.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }

        let expected = if has_descriptor {
            self.descriptor(zip_64.is_some())?
        } else {
            number(&header[10..14])
        };
        if u64::from(crc32fast::hash(&self.contents)) != expected {
            return Err(invalid(format!("{name} does not match its checksum")));
        }
        Ok(Member { name, contents: &self.contents })
    }

    /// Reads the checksum and sizes that follow a member, and returns the checksum.
    fn descriptor(&mut self, is_zip_64: bool) -> io::Result<u64> {
        let first = self.bytes()?;
        let crc32 = if first == DESCRIPTOR { self.bytes()? } else { first };
        self.bytes::<8>()?;
        if is_zip_64 {
            self.bytes::<8>()?;
        }
        Ok(number(&crc32))
    }

    fn bytes<const COUNT: usize>(&mut self) -> io::Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.decoder.get_mut().read_exact(&mut bytes).map(|()| bytes)
    }

    fn field(&mut self, length: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.decoder.get_mut().take(number(length)).read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// Returns the member's size, if its extra fields give it in 64 bits.
fn zip_64_field(mut extra: &[u8]) -> Option<u64> {
    loop {
        let (head, rest) = extra.split_at_checked(4)?;
        if number(&head[..2]) == ZIP_64_FIELD {
            return rest.get(..8).map(number);
        }
        extra = rest.get(usize::try_from(number(&head[2..])).ok()?..)?;
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}
