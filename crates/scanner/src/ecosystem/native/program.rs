//! Samples the strings and symbols of an ELF file as it streams past.

use ::elf::abi::{DF_1_PIE, DT_FLAGS_1, DT_NEEDED, DT_SONAME, DT_STRSZ, DT_STRTAB};

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::c_strings::CStrings;
use super::elf::{self, Elf};
use super::version_function::VersionFunction;
use crate::ecosystem::rust::panics::{Crate, PanicPaths};
use crate::fingerprint::strings::{Build, Sample, Sketch, Sketcher, StringRules, token};
use crate::inventory::Release;
use crate::layer::{Extractor, FileHead, Interest, Node, Watcher};

pub const ID: &str = "program";
/// This is the [`Sketch::kind`] of a file that can be started. A library's kind is its soname.
pub const PROGRAM: &str = "program";
const COMPILED: StringRules = StringRules { seed: 0, shortest: 12, has_build_paths: true };

const MAX_DYNAMIC_BYTES: u64 = 16 << 10;
const MAX_LIBRARY_NAMES: usize = 1024;
/// A library with fewer phrases than this may be recognisable only by its symbols.
const FEW_PHRASES: usize = 128;
/// Four times as many symbols are kept as are learned, so a library that grows still matches.
const MAX_SYMBOLS: usize = 256;
const MAX_LEARNED_SYMBOLS: usize = 64;

/// The data by which a program or a shared library is recognised.
#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    /// The sketch leaves out symbol names, because every user of a library has them too.
    pub sketch: Sketch,
    /// Each symbol name is hashed with the library's name, so that only the library itself matches.
    symbols: Vec<u32>,
    pub crates: Vec<Crate>,
    /// This is a project's name, and the version that its [`VersionFunction`] returns.
    pub returned_version: Option<(String, String)>,
}

impl Program {
    /// Returns `None` unless the file is a program or a shared library.
    pub fn of(file: Node<'_>) -> Option<Self> {
        Self::decode(file.extract(ID)?, file.name())
    }

    fn decode(extract: &[u8], file_name: &str) -> Option<Self> {
        let mut program: Self = postcard::from_bytes(extract).ok()?;
        let version = file_name.split_once(".so.").map(|(_, version)| version);
        let is_numeric = |version: &&str| version.split('.').all(|n| n.parse::<u32>().is_ok());
        program.sketch.named_version = version.filter(is_numeric).map(str::to_owned);
        Some(program)
    }

    /// Reads a program from memory, for a file that is not in an image.
    pub fn read(content: &[u8], name: &str) -> Option<Self> {
        let file =
            FileHead { path: name, size: content.len() as u64, executable: true, head: content };
        let Interest::Watch(mut watcher) = Sketches.interest(&file) else { return None };
        watcher.see(content);
        Self::decode(&watcher.finish()?, name)
    }

    pub fn is_library(&self) -> bool {
        self.sketch.kind != PROGRAM
    }

    pub fn has_string(&self, text: &str) -> bool {
        self.sketch.has(COMPILED, text)
    }

    /// Returns the sketch with the symbols added to its strings.
    pub fn with_symbols(&self) -> Sketch {
        let mut sketch = self.sketch.clone();
        sketch.strings.tokens.extend(&self.symbols);
        sketch
    }

    /// Returns the builds of `release` to learn. Forks share symbols, so those are a last resort.
    pub fn builds(&self, release: &Release) -> impl Iterator<Item = Build> + use<> {
        let by_strings = Build::of(release, &self.sketch, self.is_library());
        let symbols = Sample::lowest(self.symbols.clone(), u32::MAX, MAX_LEARNED_SYMBOLS);
        let by_symbols = (self.sketch.phrase_count() < Build::MIN_PHRASES).then(|| {
            Build::of(release, &Sketch { strings: symbols, ..self.sketch.clone() }, false)
        });
        by_strings.into_iter().chain(by_symbols.flatten())
    }
}

/// The extractor that makes a `Program` of each ELF file.
pub struct Sketches;

impl Extractor for Sketches {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        3
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        if !file.head.starts_with(elf::MAGIC) {
            return Interest::None;
        }
        let elf = Elf::parse(file.head);
        // patchelf may move the table of segments to the end, and then all of the file is read.
        let ranges =
            elf.as_ref().map_or_else(|| std::iter::once(0..file.size).collect(), string_ranges);
        if ranges.is_empty() {
            return Interest::None;
        }
        Interest::Watch(Box::new(ElfWatcher {
            elf,
            ranges,
            position: 0,
            strings: CStrings::default(),
            sketcher: Sketcher::new(COMPILED),
            panic_paths: PanicPaths::default(),
            dynamic: Vec::new(),
            library_names: Vec::new(),
            version_function: VersionFunction::of(file).map(|function| (function, Vec::new())),
        }))
    }
}

/// Returns the byte ranges that may hold strings, sorted and without overlap. Object files and
/// debugging data have no code to load, and get no ranges.
fn string_ranges(elf: &Elf) -> Vec<Range<u64>> {
    let segments = || elf.segments.iter().filter(|segment| segment.size > 0);
    // Most of a file is code, which can be skipped if the linker kept constants out of it.
    let is_code_apart = segments().any(|segment| !segment.executable && !segment.writable)
        && segments().all(|segment| !segment.executable || segment.offset > 0);
    let mut reached = 0;
    let kept = segments().filter(|segment| !(segment.executable && is_code_apart));
    let ranges = kept.map(|segment| {
        let start = segment.offset.max(reached);
        reached = segment.end().max(reached);
        start..reached
    });
    if segments().any(|segment| segment.executable) { ranges.collect() } else { Vec::new() }
}

struct ElfWatcher {
    elf: Option<Elf>,
    ranges: Vec<Range<u64>>,
    position: u64,
    strings: CStrings,
    sketcher: Sketcher,
    panic_paths: PanicPaths,
    /// The dynamic segment follows the string table that it points into, so strings keep their
    /// offsets until the file ends.
    dynamic: Vec<u8>,
    /// Each name is stored with the offset of its NUL.
    library_names: Vec<(Vec<u8>, u64)>,
    /// The function comes with all of the file's bytes so far.
    version_function: Option<(&'static VersionFunction, Vec<u8>)>,
}

impl Watcher for ElfWatcher {
    fn see(&mut self, chunk: &[u8]) {
        let position = self.position;
        self.position += chunk.len() as u64;
        if let Some((_, library)) = &mut self.version_function {
            library.extend_from_slice(chunk);
        }
        if let Some(dynamic) = self.elf.as_ref().and_then(|elf| elf.dynamic.as_ref()) {
            let end = dynamic.end().min(dynamic.offset.saturating_add(MAX_DYNAMIC_BYTES));
            self.dynamic.extend_from_slice(overlap(chunk, position, &(dynamic.offset..end)));
        }
        let first = self.ranges.partition_point(|place| place.end <= position);
        for place in self.ranges[first..].iter().take_while(|place| place.start < self.position) {
            let (bytes, start) = (overlap(chunk, position, place), place.start.max(position));
            self.panic_paths.feed(bytes);
            self.strings.feed(bytes, |text, end| {
                let end = start + end as u64;
                if self.library_names.len() < MAX_LIBRARY_NAMES && is_library_name(text) {
                    self.library_names.push((text.to_vec(), end));
                }
                // Mangled C++ names are skipped, because they are many and are only ever symbols.
                if !text.starts_with(b"_Z") {
                    self.sketcher.add(text, u32::try_from(end).unwrap_or(u32::MAX));
                }
            });
        }
    }

    fn finish(self: Box<Self>) -> Option<Vec<u8>> {
        let values = |tag| {
            self.elf
                .iter()
                .flat_map(|elf| elf.dynamic_values(&self.dynamic, tag))
                .collect::<Vec<_>>()
        };
        let value = |tag| values(tag).pop();
        let table = value(DT_STRTAB).and_then(|address| self.elf.as_ref()?.offset_of(address));
        let table = table
            .map_or(0..0, |start| start..start.saturating_add(value(DT_STRSZ).unwrap_or_default()));
        let name_at = |at| self.library_name(table.start.checked_add(at)?);
        let soname = value(DT_SONAME).and_then(name_at);
        let needs = values(DT_NEEDED).into_iter().filter_map(name_at).collect();
        let is_runnable = self.elf.as_ref().is_some_and(|elf| elf.is_runnable)
            || value(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE.unsigned_abs() != 0);
        let kind =
            soname.clone().unwrap_or_else(|| if is_runnable { PROGRAM } else { "" }.to_owned());

        let (sketch, symbols) = self.sketcher.finish(kind, |place| table.contains(&place.into()));
        let sketch = Sketch { needs, ..sketch };
        let symbols = soname.filter(|_| sketch.phrase_count() < FEW_PHRASES).map(|name| {
            let salted = symbols.iter().map(|&symbol| token(symbol.into(), name.as_bytes()) & !1);
            Sample::lowest(salted.collect(), u32::MAX, MAX_SYMBOLS).tokens
        });
        let symbols = symbols.unwrap_or_default();
        let returned_version = self.version_function.and_then(|(function, library)| {
            Some((function.project.to_owned(), function.version_in(&library)?))
        });
        let crates = self.panic_paths.finish();
        postcard::to_stdvec(&Program { sketch, symbols, crates, returned_version }).ok()
    }
}

impl ElfWatcher {
    /// Returns the name at offset `start` without its suffixes: `libz` for `libz-a1b2c3d4.so.1`.
    fn library_name(&self, start: u64) -> Option<String> {
        let (text, end) = self.library_names.iter().find(|(_, end)| *end > start)?;
        let name = text.get(text.len().checked_sub(usize::try_from(end - start).ok()?)?..)?;
        let stem = name.split(|byte| !byte.is_ascii_alphanumeric()).next()?;
        Some(String::from_utf8_lossy(stem).into_owned())
    }
}

fn is_library_name(text: &[u8]) -> bool {
    text.starts_with(b"lib") && text.len() < 256 && text.windows(3).any(|three| three == b".so")
}

/// Returns the bytes of `chunk` that lie in `range`. The chunk starts at offset `position`.
fn overlap<'c>(chunk: &'c [u8], position: u64, range: &Range<u64>) -> &'c [u8] {
    let index = |offset: u64| {
        usize::try_from(offset.saturating_sub(position))
            .map_or(chunk.len(), |at| at.min(chunk.len()))
    };
    &chunk[index(range.start)..index(range.end)]
}
