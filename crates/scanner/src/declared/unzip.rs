//! Reads chosen entries of zip archives, within one allowance for an archive and those inside it.

use std::io::Read;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::error::{ParseError, ParseResult};
use super::limits;
use super::spool::Spool;
use super::text::read_text;

/// A deflated block starts with code tables, so this much more is read than is wanted.
const DEFLATE_TABLE_BYTES: u64 = 1024;

pub type Archive<'a> = ZipArchive<&'a dyn ReaderAt>;

/// One entry of a zip archive.
pub struct Member {
    pub path: String,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

impl Member {
    pub fn size(&self) -> u64 {
        self.place.uncompressed_size_hint()
    }

    /// Returns up to `length` of the entry's first bytes, as far as they can be inflated.
    pub fn head(&self, archive: &Archive<'_>, length: u64) -> Vec<u8> {
        let mut head = Vec::new();
        if let Ok(content) = self.inflate(archive, length + DEFLATE_TABLE_BYTES) {
            // What was read before an error is kept.
            content.take(length).read_to_end(&mut head).ok();
        }
        head
    }

    /// Reads at most `stored_bytes` of the archive.
    fn inflate<'a>(
        &self,
        archive: &'a Archive<'_>,
        stored_bytes: u64,
    ) -> ParseResult<impl Read + use<'a>> {
        let stored = archive.get_entry(self.place)?.reader().take(stored_bytes);
        let content: Box<dyn Read + 'a> = match self.method {
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
            _ => return Err(ParseError::Malformed("an entry is neither stored nor deflated")),
        };
        Ok(content.take(self.size()))
    }
}

/// Inflates entries, and stops a compression bomb by limiting their total size.
pub struct Unzipper {
    /// This many more bytes may be inflated.
    allowance: u64,
    buffer: Vec<u8>,
}

impl Unzipper {
    pub fn new(outermost: &Spool) -> Self {
        Self::for_size(outermost.size)
    }

    pub fn for_size(outermost: u64) -> Self {
        Self {
            allowance: limits::ARCHIVE_ALLOWANCE + outermost * limits::MAX_ARCHIVE_EXPANSION,
            buffer: vec![0; rawzip::RECOMMENDED_BUFFER_SIZE],
        }
    }

    /// Opens the archive, and returns it with the entries that `is_wanted` accepts by their path,
    /// size and CRC-32. The entries are sorted by path.
    pub fn list<'a>(
        &mut self,
        spool: &'a Spool,
        mut is_wanted: impl FnMut(&str, u64, u32) -> bool,
    ) -> ParseResult<(Archive<'a>, Vec<Member>)> {
        let located =
            ZipLocator::new().locate_in_reader(&*spool.bytes, &mut self.buffer, spool.size);
        let archive = located.map_err(|(_, error)| error)?;
        let (mut entries, mut members) = (archive.entries(&mut self.buffer), Vec::new());
        while let Some(entry) = entries.next_entry()? {
            let path = entry.file_path().as_bytes();
            let path =
                str::from_utf8(path).map_or_else(|_| String::from_utf8_lossy(path), Into::into);
            if path.len() <= limits::MAX_FIELD_BYTES
                && is_wanted(&path, entry.uncompressed_size_hint(), entry.crc32())
            {
                let path = path.into_owned();
                let (method, place) = (entry.compression_method(), entry.wayfinder());
                members.push(Member { path, method, place });
            }
            if members.len() > limits::MAX_PACKAGES_IN_FILE {
                return Err(ParseError::TooLarge(limits::MAX_PACKAGES_IN_FILE as u64, "packages"));
            }
        }
        members.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((archive, members))
    }

    pub fn text(&mut self, archive: &Archive<'_>, member: &Member) -> ParseResult<String> {
        read_text(self.open(archive, member)?, limits::MAX_METADATA_BYTES)
    }

    pub fn open<'a>(
        &mut self,
        archive: &'a Archive<'_>,
        member: &Member,
    ) -> ParseResult<impl Read + use<'a>> {
        // Entries may overlap, so reading one costs even if it inflates to nothing.
        let cost = member.size().max(member.place.compressed_size_hint());
        self.allowance = self.allowance.checked_sub(cost).ok_or(ParseError::Bomb)?;
        member.inflate(archive, u64::MAX)
    }
}
