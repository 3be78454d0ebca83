//! Finds the build information that Go's linker writes.
//!
//! Since Go 1.18 the compiler's version and the list of modules follow a marker directly. In older
//! programs the marker holds pointers to strings that have already streamed past, so likely strings
//! are kept until the marker is found.

use std::io;

use memchr::memmem;

use super::stamps::{Constants, Stamps, version_dots};
use super::variables::{Excerpts, Project, Variables};
use super::{main_version, modules};
use crate::declared::{Claim, ParseError, ParseResult, ParsedFile, Window};
use crate::ecosystem::native::elf::{Elf, Segment};
use crate::inventory::Ecosystem;

const MARKER: &[u8] = b"\xff Go buildinf:";
const MARKER_ALIGNMENT: u64 = 16;
const HEADER_BYTES: usize = 32;
const INLINE_STRINGS_FLAG: u8 = 2;
const VERSION_START: &[u8] = b"go1.";
const MODULES_START: &[u8] =
    b"\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6path\t";
const MODULES_END: &[u8] = b"\xf9\x32\x43\x31\x86\x18\x20\x72\x00\x82\x42\x10\x41\x16\xd8\xf2";
/// The largest programs list about 2,000 modules in 200 KiB.
const MAX_MODULE_LIST_BYTES: usize = 1 << 20;
const MAX_VERSION_BYTES: usize = 64;
const MAX_VERSION_CANDIDATES: usize = 4096;

/// The state of a search for Go's build information. Call its methods in the file's order.
pub struct Search<'a> {
    elf: &'a Elf,
    /// An old program's marker may point to these strings, each kept with its offset in the file.
    versions: Vec<(u64, Vec<u8>)>,
    list: Option<(u64, Vec<u8>)>,
    constants: Constants,
    stamps: Stamps,
    excerpts: Excerpts,
    variables: Variables,
    /// This holds the toolchain's name and the list of modules, once the marker has been found.
    record: Option<(String, String)>,
}

impl<'a> Search<'a> {
    pub fn new(elf: &'a Elf) -> Self {
        let (versions, list, constants, stamps, excerpts, variables) = Default::default();
        Self { elf, versions, list, constants, stamps, excerpts, variables, record: None }
    }

    pub fn is_found(&self) -> bool {
        self.record.is_some()
    }

    /// Reads the constants, which end where the first writable segment starts.
    pub fn read_constants(&mut self, window: &mut Window<'_>) -> io::Result<()> {
        let segments = &self.elf.segments;
        let Some(last) = segments.iter().take_while(|segment| !segment.writable).last() else {
            return Ok(());
        };
        // Some linkers put the constants in with the code, and some before it.
        let constants =
            if last.executable && !segments[0].executable { &segments[0] } else { last };
        window.skip_to(constants.offset)?;
        window.for_each_chunk(constants.end(), Constants::OVERLAP, |offset, chunk| {
            for dot in version_dots(chunk) {
                self.constants.keep(offset, chunk, dot);
                self.excerpts.keep(offset, chunk, dot);
            }
            let room = MAX_VERSION_CANDIDATES - self.versions.len();
            for start in memmem::find_iter(chunk, VERSION_START).take(room) {
                let text = &chunk[start..chunk.len().min(start + MAX_VERSION_BYTES)];
                self.versions.push((offset + start as u64, text.to_vec()));
            }
            self.collect_modules(offset, chunk);
        })
    }

    /// Collects the list of modules, which may span several chunks.
    fn collect_modules(&mut self, offset: u64, chunk: &[u8]) {
        if self.list.is_none() {
            self.list =
                memmem::find(chunk, MODULES_START).map(|at| (offset + at as u64, Vec::new()));
        }
        if let Some((start, list)) =
            self.list.as_mut().filter(|(_, list)| list.len() < MAX_MODULE_LIST_BYTES)
        {
            let known = usize::try_from(*start + list.len() as u64 - offset).unwrap_or(usize::MAX);
            list.extend_from_slice(chunk.get(known..).unwrap_or_default());
        }
    }

    /// Finds the versions in `variables`, the end of a writable segment. `offset` is their position
    /// in the file.
    pub fn read_variables(&mut self, segment: &Segment, offset: u64, variables: &[u8]) {
        if self.is_found() || memmem::find(variables, MARKER).is_some() {
            let padding = offset.wrapping_neg() % self.elf.word;
            let aligned = variables.get(padding.try_into().unwrap_or_default()..);
            let aligned = aligned.unwrap_or_default();
            self.stamps = self.constants.stamps(self.elf, aligned);
            let position = offset.wrapping_add(padding).wrapping_sub(segment.offset);
            let address = segment.address.wrapping_add(position);
            self.variables = self.excerpts.variables(self.elf, address, aligned);
        }
    }

    /// Reads the build information if its marker comes before `end`, and then skips to `end`.
    pub fn read_record(&mut self, window: &mut Window<'_>, end: u64) -> ParseResult {
        while !self.is_found() && window.find(&[MARKER], end)?.is_some() {
            let header = window.peek(HEADER_BYTES)?.to_vec();
            let is_aligned = window.position().is_multiple_of(MARKER_ALIGNMENT);
            if !is_aligned || header.len() < HEADER_BYTES || u64::from(header[14]) != self.elf.word
            {
                window.skip(MARKER.len())?;
            } else if header[15] & INLINE_STRINGS_FLAG == 0 {
                let list = self.list.as_ref().and_then(|(_, list)| modules(list));
                let toolchain = self.follow_version_pointer(&header, window);
                self.record = Some((toolchain.unwrap_or_default(), list.unwrap_or_default()));
            } else {
                window.skip(HEADER_BYTES)?;
                let toolchain = String::from_utf8_lossy(&inline_string(window)?).into_owned();
                let list = modules(&inline_string(window)?);
                self.record = Some((toolchain, list.unwrap_or_default()));
            }
        }
        Ok(window.skip_to(end)?)
    }

    /// Claims every module. It reads more of the file only if the main module's version is in
    /// doubt.
    pub fn claim_all(self, window: &mut Window<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let (toolchain, modules) = self.record.unwrap_or_default();
        let has_main = modules::claim_all(&toolchain, &modules, parsed)?;
        let Some((main, others)) = parsed.claims.split_first_mut().filter(|_| has_main) else {
            return Ok(());
        };
        let (recorded, project) =
            (main_version::stamps_in_flags(&modules), Project::of(&main.release.name));
        if let Some(project) = project
            && let Some(version) = self.variables.version_of(project, self.elf, window)?
        {
            // The project's other modules come from its own folders, and so have no version.
            let siblings = others.iter_mut().filter(|it| it.release.version.is_none());
            let main = Some(main).filter(|it| main_version::is_unreleased(it));
            for module in siblings.filter(|it| project.has(&it.release.name)).chain(main) {
                module.release =
                    Claim::new(Ecosystem::Golang, &module.release.name, &version).release;
            }
        } else if main_version::is_unreleased(main) {
            let stamps = recorded.map_or_else(|| self.stamps.named(self.elf, window), Ok)?;
            main_version::apply(&stamps, main, others);
        }
        Ok(())
    }

    /// Follows the pointer in `header` to an address and a length, and those to the version.
    fn follow_version_pointer(&self, header: &[u8], window: &mut Window<'_>) -> Option<String> {
        let elf = self.elf;
        let word = |bytes: &[u8], offset| elf.endian.read(bytes, offset, elf.word).ok();
        window.skip_to(elf.offset_of(word(header, 16)?)?).ok()?;
        let string = window.peek(16).ok()?;
        let (offset, length) = (elf.offset_of(word(string, 0)?)?, word(string, elf.word)?);
        let mut texts = self.versions.iter().filter(|(start, _)| *start == offset);
        let text = texts.find_map(|(_, text)| text.get(..length.try_into().ok()?))?;
        Some(String::from_utf8_lossy(text).into_owned())
    }
}

/// Reads a string that is prefixed with its length as a varint.
fn inline_string(window: &mut Window<'_>) -> ParseResult<Vec<u8>> {
    let malformed = || ParseError::Malformed("its Go build information is damaged");
    let prefix = window.peek(4)?;
    let digits = prefix.iter().position(|&byte| byte < 0x80).ok_or_else(malformed)? + 1;
    let length = prefix[..digits]
        .iter()
        .rev()
        .fold(0, |length, byte| length << 7 | usize::from(byte & 0x7f));
    window.skip(digits)?;
    let string = window.peek(length.min(MAX_MODULE_LIST_BYTES))?.to_vec();
    window.skip(string.len())?;
    if string.len() == length { Ok(string) } else { Err(malformed()) }
}

/// Returns the list of modules, which is the text between two 16-byte sentinels.
fn modules(bytes: &[u8]) -> Option<String> {
    let text = bytes.get(MODULES_END.len()..memmem::find(bytes, MODULES_END)?)?;
    Some(String::from_utf8_lossy(text).into_owned())
}
