//! What Go and Rust programs record of their own dependencies.
//!
//! An ELF file's table of sections is at its end, too late for a stream. Its segments are listed
//! at the start, and are enough: Go's record is in a writable one, and cargo-auditable's lies
//! outside all of them, after the first writable one.

use super::go::build_info as go;
use super::native::elf::{self, Elf};
use super::rust::auditable;
use crate::declared::{Damage, Facts, Reader, Source, Window};
use crate::layer::{Extracted, FileHead};

pub struct Binary;

impl Reader for Binary {
    fn wants(&self, _: &str) -> bool {
        false
    }

    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        file.head.starts_with(elf::MAGIC)
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let Some(elf) = Elf::parse(source.file.head) else { return Ok(()) };
        let mut window = Window::new(source.stream);
        let is_program = source.file.executable && !source.file.path.contains(".so");
        let strings = if is_program {
            go::Strings::collect(&elf, &mut window)?
        } else {
            go::Strings::default()
        };

        let mut auditable = auditable::Search::default();
        let segments = elf.segments.iter().skip_while(|segment| !segment.writable);
        let mut segments = segments.peekable();
        while let Some(segment) = segments.next() {
            window.skip_to(segment.offset)?;
            if segment.writable && go::read(&elf, &strings, &mut window, segment.end(), facts)? {
                return Ok(());
            }
            window.skip_to(segment.end())?;
            let gap_end = segments.peek().map_or(source.file.size, |next| next.offset);
            if auditable.read(&mut window, gap_end, facts)? {
                return Ok(());
            }
        }
        Ok(())
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        !crate::declared::is_cached(file.node)
    }
}
