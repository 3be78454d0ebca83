//! A file on its way to its reader. The scan's budget pays for it until it is parsed.

use std::io::Read;

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::error::ParseError;
use super::json::{parse_json, parsed_bytes};
use super::limits;
use super::spool::{self, Spool};
use super::text::{decode, read_bytes};
use crate::layer::{FileHead, Members, Reservation};

/// A text is held as bytes and as a string, and a list of short paths takes six times its size.
const TEXT_COPIES: u64 = 8;
/// An archive's directory, its buffers and the spools of the archives inside it.
const SPOOL_MEMORY: u64 = 12 << 20;

pub struct SourceFile<'a> {
    pub file: FileHead<'a>,
    /// For readers that search a file as it passes, and hold little of it.
    pub stream: &'a mut dyn Read,
    /// If the file is an archive, its reader enters the members here.
    pub members: Members<'a>,
    memory: Reservation,
}

impl<'a> SourceFile<'a> {
    pub fn new(file: FileHead<'a>, stream: &'a mut dyn Read, members: Members<'a>) -> Self {
        Self { file, stream, memory: members.budget().reservation(), members }
    }

    pub fn text(&mut self) -> Result<String, ParseError> {
        ParseError::check_entry_size(self.file.size)?;
        self.reserve((TEXT_COPIES * self.file.size).min(limits::FACT_BYTES))?;
        Ok(decode(&read_bytes(&mut self.stream, limits::METADATA_BYTES)?))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, ParseError> {
        let text = self.text()?;
        self.memory.grow(parsed_bytes(&text))?;
        parse_json(&text)
    }

    /// For a file whose size says nothing of what it holds.
    pub fn compressed(&mut self) -> Result<Vec<u8>, ParseError> {
        let bytes = read_bytes(&mut self.stream, limits::METADATA_BYTES)?;
        self.reserve(2 * limits::METADATA_BYTES)?;
        Ok(bytes)
    }

    pub fn spool(&mut self) -> Result<Spool, ParseError> {
        self.reserve_for_archive()?;
        Spool::new(&mut self.stream, self.file.size)
    }

    /// For a reader that spools the file, or the archives inside it, by itself.
    pub fn reserve_for_archive(&mut self) -> Result<(), ParseError> {
        self.reserve(self.file.size.saturating_mul(2).min(SPOOL_MEMORY))
    }

    /// For a library that opens files by name.
    pub fn named_copy(&mut self) -> Result<NamedTempFile, ParseError> {
        let copy = NamedTempFile::new().map_err(ParseError::NoScratchSpace)?;
        spool::copy(&mut self.stream, self.file.size, copy.as_file())?;
        self.reserve(self.file.size.min(limits::METADATA_BYTES))?;
        Ok(copy)
    }

    fn reserve(&mut self, bytes: u64) -> Result<(), ParseError> {
        Ok(self.memory.grow(bytes.try_into().unwrap_or(usize::MAX))?)
    }
}
