//! The file that a reader parses. Its memory is charged to the scan's budget until parsing ends.

use std::io::Read;

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::error::{ParseError, ParseResult};
use super::json::{parse_json, parsed_bytes};
use super::limits;
use super::spool::{self, Spool};
use super::text::{decode, read_bytes};
use crate::layer::{FileHead, Members, Reservation};

/// A text is held as bytes and as a string, and a list of short paths takes six times its size.
const TEXT_COPIES: u64 = 8;
/// This covers an archive's directory, its buffers and the spools of the archives inside it.
const SPOOL_MEMORY: u64 = 12 << 20;

/// A file's contents as its layer streams past, with several ways to read them.
pub struct SourceFile<'a> {
    pub file: FileHead<'a>,
    /// A reader uses this directly to search a file without holding much of it.
    pub stream: &'a mut dyn Read,
    /// If the file is an archive, its reader adds the members here.
    pub members: Members<'a>,
    memory: Reservation,
}

impl<'a> SourceFile<'a> {
    pub fn new(file: FileHead<'a>, stream: &'a mut dyn Read, members: Members<'a>) -> Self {
        Self { file, stream, memory: members.budget().reservation(), members }
    }

    pub fn text(&mut self) -> ParseResult<String> {
        ParseError::check_entry_size(self.file.size)?;
        self.reserve((TEXT_COPIES * self.file.size).min(limits::MAX_PARSED_FILE_BYTES))?;
        Ok(decode(&read_bytes(&mut self.stream, limits::MAX_METADATA_BYTES)?))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> ParseResult<T> {
        let text = self.text()?;
        self.memory.grow(parsed_bytes(&text))?;
        parse_json(&text)
    }

    /// Reads a compressed file, and reserves the most memory that it may expand to.
    pub fn compressed(&mut self) -> ParseResult<Vec<u8>> {
        let bytes = read_bytes(&mut self.stream, limits::MAX_METADATA_BYTES)?;
        self.reserve(2 * limits::MAX_METADATA_BYTES)?;
        Ok(bytes)
    }

    pub fn spool(&mut self) -> ParseResult<Spool> {
        self.reserve_for_archive()?;
        Spool::new(&mut self.stream, self.file.size)
    }

    /// Reserves memory for a reader that itself spools the file, or the archives inside it.
    pub fn reserve_for_archive(&mut self) -> ParseResult {
        self.reserve(self.file.size.saturating_mul(2).min(SPOOL_MEMORY))
    }

    /// Copies the file to a temporary one, for a library that opens files by name.
    pub fn named_copy(&mut self) -> ParseResult<NamedTempFile> {
        let copy = NamedTempFile::new().map_err(ParseError::NoScratchSpace)?;
        spool::copy(&mut self.stream, self.file.size, copy.as_file())?;
        self.reserve(self.file.size.min(limits::MAX_METADATA_BYTES))?;
        Ok(copy)
    }

    fn reserve(&mut self, bytes: u64) -> ParseResult {
        Ok(self.memory.grow(bytes.try_into().unwrap_or(usize::MAX))?)
    }
}
