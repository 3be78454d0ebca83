//! The shape that every ecosystem has.

use std::io::Read;

use super::damage::Damage;
use super::facts::Facts;
use super::ledger::{Ledger, MetadataFile};
use super::source::Source;
use crate::layer::{
    Extracted, Extraction, Extractor, FileHead, Interest, Members, NoScratchSpace, split_path,
};

pub trait Reader: Sync {
    /// Whether this is the path of one of its files. Asked of every file, so it must be quick.
    fn wants(&self, path: &str) -> bool;

    /// Whether to parse this file.
    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        self.wants(file.path)
    }

    /// Whether a link at this path is worth reading its layer a second time.
    fn follows_link(&self, path: &str) -> bool {
        self.wants(path)
    }

    /// Runs while the layer streams past. What it put in `facts` before an error is kept.
    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage>;

    /// Whether a parsed file, where it ended up in the image, speaks of installed software.
    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path)
    }

    /// Runs once the layers are stacked, for each file that counts, in order of path.
    fn declare<'t>(&self, file: &MetadataFile<'t>, facts: Facts, ledger: &mut Ledger<'t>) {
        ledger.add_contents(file, facts.claims);
    }

    /// Runs after its files are declared, for what the names of folders alone reveal.
    fn survey(&self, _: &mut Ledger<'_>) {}
}

/// How far out a reader's packages lie. A package can contain those of its own and later levels.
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
    /// What is packed into one file, such as a jar.
    Archive,
    /// What is compiled into a program, such as Go modules.
    Program,
}

/// A reader, with the id and the version under which the layer cache keeps its results.
#[derive(Clone, Copy)]
pub struct Registered {
    pub id: &'static str,
    /// This must be raised whenever [`Reader::parse`] would give another result for some file.
    pub version: u32,
    pub level: Level,
    pub reader: &'static dyn Reader,
}

impl Registered {
    pub const fn new(
        id: &'static str,
        version: u32,
        level: Level,
        reader: &'static dyn Reader,
    ) -> Self {
        Self { id, version, level, reader }
    }
}

impl Extractor for Registered {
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
        let mut facts = Facts::within(members.budget());
        let mut source = Source::new(*file, content, members);
        match self.reader.parse(&mut source, &mut facts) {
            Ok(()) => {}
            Err(Damage::NoScratchSpace(cause)) => return Err(NoScratchSpace(cause)),
            Err(damage) => facts.note(&damage),
        }
        // Even an empty result shows that a link to this file needs no second read.
        let extract = (!facts.is_empty() || self.follows_link(file.path)).then(|| facts.encode());
        Ok(Extraction { extract, members: source.members.finish() })
    }

    fn follows_link(&self, path: &str) -> bool {
        self.reader.follows_link(path)
    }
}

/// What precedes `tail` in `path`, if that is a whole number of folders: empty or ending in `/`.
pub fn prefix_before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

/// The part of a file's name after the last dot.
pub fn extension(path: &str) -> &str {
    split_path(path).1.rsplit_once('.').map_or("", |(_, extension)| extension)
}
