//! The trait that each ecosystem implements to read its package metadata.

use std::io::Read;

use super::collector::{Collector, MetadataFile};
use super::error::{ParseError, ParseResult};
use super::parsed::ParsedFile;
use super::source::SourceFile;
use crate::layer::{
    Extracted, Extraction, Extractor, FileHead, Interest, Members, NoScratchSpace, split_path,
};

/// Parses one ecosystem's metadata files, and declares the packages in them.
pub trait Reader: Sync {
    /// Whether the reader parses files at this path. It runs for every file, so it must be quick.
    fn wants(&self, _path: &str) -> bool {
        false
    }

    /// Whether to parse this file.
    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        self.wants(file.path)
    }

    /// Whether a link at this path is worth reading its layer a second time.
    fn follows_link(&self, path: &str) -> bool {
        self.wants(path)
    }

    /// Runs while the layer streams past. What it put in `parsed` before an error is kept.
    fn parse(&self, _: &mut SourceFile<'_>, _: &mut ParsedFile) -> ParseResult {
        Ok(())
    }

    /// Whether a parsed file, at its final path in the image, describes installed software.
    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path)
    }

    /// Runs once the layers are stacked, for each file that counts, in order of path.
    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        collector.add_contents(file, parsed.claims);
    }

    /// Runs after the reader's files are declared, to add what only folder names reveal.
    fn finish(&self, _: &mut Collector<'_>) {}
}

/// The nesting level of a reader's packages. They can contain those of this and later levels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The operating system itself.
    System,
    /// A distribution's packages, such as debs.
    Distribution,
    /// Whole products in a folder each, such as Bitnami's.
    Vendor,
    /// Packages of any language, such as conda's.
    Environment,
    /// An application that ships its libraries, or one of its plugins.
    Application,
    /// A language's libraries, such as wheels.
    Library,
    /// A language's runtime, such as a JDK.
    Runtime,
    /// Packages inside one file, such as a jar.
    Archive,
    /// Packages compiled into a program, such as Go modules.
    Program,
}

/// A reader, with the id and the version under which the layer cache keeps its results.
#[derive(Clone, Copy)]
pub struct RegisteredReader {
    pub id: &'static str,
    /// This must be raised whenever [`Reader::parse`] would give another result for some file.
    pub version: u32,
    pub level: Level,
    pub reader: &'static dyn Reader,
}

impl RegisteredReader {
    pub const fn new(
        id: &'static str,
        version: u32,
        level: Level,
        reader: &'static dyn Reader,
    ) -> Self {
        Self { id, version, level, reader }
    }
}

impl Extractor for RegisteredReader {
    fn id(&self) -> &'static str {
        self.id
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        // macOS archives each file's attributes under its name with this prefix.
        let is_wanted = self.reader.recognizes(file) && !split_path(file.path).1.starts_with("._");
        if is_wanted { Interest::Read } else { Interest::None }
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
        members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let mut parsed = ParsedFile::within(members.budget());
        let mut source = SourceFile::new(*file, content, members);
        match self.reader.parse(&mut source, &mut parsed) {
            Ok(()) => {}
            Err(ParseError::NoScratchSpace(cause)) => return Err(NoScratchSpace(cause)),
            Err(error) => parsed.note(&error),
        }
        // Even an empty result shows that a link to this file needs no second read.
        let extract = (!parsed.is_empty() || self.follows_link(file.path)).then(|| parsed.encode());
        Ok(Extraction { extract, members: source.members.finish() })
    }

    fn follows_link(&self, path: &str) -> bool {
        self.reader.follows_link(path)
    }
}

/// Returns what precedes `tail` in `path`, if that is empty or ends in `/`.
pub fn prefix_before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

/// Returns the part of a file's name after the last dot.
pub fn extension(path: &str) -> &str {
    split_path(path).1.rsplit_once('.').map_or("", |(_, extension)| extension)
}
