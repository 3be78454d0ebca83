//! What package managers recorded.
//!
//! Each ecosystem is one [`Reader`] that works in two steps. While a layer streams past, it parses
//! its files into compact facts, which are cached with the layer. Once the layers are stacked, it
//! turns those facts into declarations, and a ledger settles what is common to all of them: which
//! deleted packages are still there, and which package contains which.

mod damage;
mod facts;
mod integers;
mod json;
mod ledger;
pub mod license;
pub mod limits;
mod listing;
mod not_installed;
mod reader;
mod settle;
mod source;
mod spool;
mod stale;
mod text;
mod unzip;
mod window;

use std::io::Read;

pub use damage::Damage;
pub use facts::{Claim, Facts};
pub use integers::{Endian, slice};
pub use json::{any_value, check_json_size, one_or_many, parse_json};
pub use ledger::{Ledger, MetadataFile};
pub use listing::Listing;
pub use not_installed::{is_cached, is_download_cache, is_sample_name};
pub use reader::{Reader, extension, prefix_before};
pub use source::Source;
pub use spool::Spool;
pub use text::{Stanza, assignment, read_text, stanzas};
pub use unzip::{Archive, Member, Unzipper};
pub use window::Window;

use crate::inventory::{Os, Problem, Release, SourcePackage};
use crate::layer::{Extractor, FileHead, FileTree, NoScratchSpace, NodeId, split_path};

/// Everything that an image's metadata claims.
#[derive(Debug, Default)]
pub struct Declarations {
    pub os: Option<Os>,
    pub packages: Vec<Declaration>,
    pub problems: Vec<Problem>,
}

/// One package, as its metadata describes it.
#[derive(Debug, Clone)]
pub struct Declaration {
    pub release: Release,
    pub source: Option<SourcePackage>,
    pub licenses: Vec<String>,
    /// The absolute path of the metadata.
    pub location: String,
    /// The position of the layer that brought the package.
    pub layer: usize,
    /// The folder that it is installed into: `site-packages`, `node_modules`, or the image's
    /// root for an operating system's package. `None` if it has no folder of its own.
    pub root: Option<NodeId>,
    /// Its files and symlinks that are in the image, without folders.
    pub files: Vec<OwnedFile>,
    /// The position in [`Declarations::packages`] of the package that contains this one.
    pub parent: Option<usize>,
    /// A copy inside another package, whose files may have been rewritten.
    pub vendored: bool,
    /// The version that its own list of files was written for, if the metadata claims another.
    pub recorded_version: Option<String>,
    /// The version that other metadata beside it still claims, though its files were overwritten.
    pub stale_version: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct OwnedFile {
    pub node: NodeId,
    /// The size that the package's own record gives, if it gives one.
    pub recorded_size: Option<u64>,
    /// A configuration file, which users are meant to edit.
    pub editable: bool,
}

/// Every ecosystem's reader, as one extractor.
#[derive(Clone, Copy)]
pub struct Readers(pub &'static [&'static dyn Reader]);

impl Extractor for Readers {
    fn version(&self) -> &'static str {
        "5"
    }

    fn follows_link(&self, path: &str) -> bool {
        self.0.iter().any(|reader| reader.follows_link(path))
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
    ) -> Result<Option<Vec<u8>>, NoScratchSpace> {
        let reader = (0..).zip(self.0).find(|(_, reader)| reader.recognizes(file));
        // macOS archives each file's attributes under its name with this prefix.
        let reader = reader.filter(|_| !split_path(file.path).1.starts_with("._"));
        let Some((number, reader)) = reader else { return Ok(None) };
        // Declared first, so that its turn lasts until the facts are dropped.
        let mut source = Source::new(*file, content);
        let mut facts = Facts::default();
        match reader.parse(&mut source, &mut facts) {
            Ok(()) => {}
            Err(Damage::NoScratchSpace(cause)) => return Err(NoScratchSpace(cause)),
            Err(damage) => facts.note(&damage),
        }
        // Even an empty result shows that a link to this file needs no second read.
        Ok((!facts.is_empty() || reader.follows_link(file.path)).then(|| facts.encode(number)))
    }
}

pub fn read(readers: Readers, tree: &FileTree<'_>) -> Declarations {
    read_within(readers, tree, usize::MAX).expect("no image takes all of the address space")
}

/// `None` if the packages would, by the end of a scan, take more than `memory` bytes.
pub fn read_within(readers: Readers, tree: &FileTree<'_>, memory: usize) -> Option<Declarations> {
    let extracts = tree.extracts();
    let mut ledger = Ledger::new(tree, &extracts, memory);
    for (number, reader) in (0..).zip(readers.0) {
        let own = extracts.iter().filter(|extract| facts::reader_of(extract.bytes) == Some(number));
        // A link carries its target's facts to any path.
        for extract in own.filter(|extract| reader.counts(extract)) {
            // A symlink counts only in its target's stead, as when uv links a wheel from its cache.
            if ledger.link_target(extract).is_some_and(|target| reader.counts(target)) {
                continue;
            }
            if let Some((file, facts)) = ledger.open(extract, number) {
                reader.declare(&file, facts, &mut ledger);
            }
        }
    }
    ledger.fits_memory().then(|| ledger.settle())
}
