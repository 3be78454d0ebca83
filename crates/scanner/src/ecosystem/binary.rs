//! Reads the lists of dependencies that Go, Rust and .NET programs embed.
//!
//! An ELF file's section table is at its end, too late for a stream. Its segments are listed at the
//! start, and are enough: Go's build information and .NET's bundle signature are in a writable
//! segment, and cargo-auditable's list lies outside all segments, after the first writable one.

use super::dotnet::bundle;
use super::go::build_info as go;
use super::native::elf::{self, Elf};
use super::rust::auditable;
use crate::declared::{ParseResult, ParsedFile, Reader, SourceFile, Window};
use crate::layer::{Extracted, FileHead};

/// At most this much of a writable segment's end is held in memory. Initialised variables come last
/// in it, and in the largest programs they take 4 MiB with all that precedes them.
const MAX_VARIABLES_BYTES: u64 = 6 << 20;

/// The reader of the dependency lists in ELF files.
pub struct Binary;

impl Reader for Binary {
    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        file.head.starts_with(elf::MAGIC)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let Some(elf) = Elf::parse(source.file.head) else { return Ok(()) };
        let mut window = Window::new(source.stream);
        let is_program = source.file.executable && !is_library(source.file.path);
        let mut go = go::Search::new(&elf);
        if is_program {
            go.read_constants(&mut window)?;
        }

        let mut auditable = auditable::Search::default();
        let segments = elf.segments.iter().skip_while(|segment| !segment.writable);
        let mut segments = segments.peekable();
        while let Some(segment) = segments.next() {
            window.skip_to(segment.offset)?;
            let mut bundle = None;
            if segment.writable {
                go.read_record(&mut window, segment.end().saturating_sub(MAX_VARIABLES_BYTES))?;
                if is_program {
                    let rest = segment.end().saturating_sub(window.position());
                    let start = window.position();
                    let variables = window.peek(rest.try_into().unwrap_or_default())?;
                    bundle = bundle::list_offset(variables);
                    go.read_variables(segment, start, variables);
                }
                go.read_record(&mut window, segment.end())?;
            }
            if go.is_found() {
                return go.claim_all(&mut window, parsed);
            }
            window.skip_to(segment.end())?;
            if let Some(list) = bundle {
                return bundle::read(&mut window, list, source.file.size, parsed);
            }
            let gap_end = segments.peek().map_or(source.file.size, |next| next.offset);
            if auditable.read(&mut window, gap_end, parsed)? {
                return Ok(());
            }
        }
        Ok(())
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        !crate::declared::is_cached(file.node)
    }
}

fn is_library(path: &str) -> bool {
    crate::layer::split_path(path).1.split('.').skip(1).any(|part| part == "so")
}
