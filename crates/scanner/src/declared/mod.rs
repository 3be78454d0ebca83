//! Reads the packages that package managers recorded.
//!
//! Each ecosystem is one [`Reader`] that works in two steps. While a layer streams past, it turns
//! each of its files into a compact [`ParsedFile`], which is cached with the layer. Once the layers
//! are stacked, it turns those into declarations. A [`Collector`] then decides what is common to
//! all ecosystems: which deleted packages are still there, and which package contains which.

mod claim;
mod collector;
mod error;
mod integers;
mod json;
pub mod license;
pub mod limits;
mod not_installed;
mod origin;
mod parsed;
mod path_list;
mod reader;
mod replacement;
mod settle;
mod source;
mod spool;
mod stale;
mod text;
mod unzip;
mod window;

use crate::inventory::{Details, Location, Os, Problem, Release};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, FileTree, Node, NodeId};
pub use claim::Claim;
pub use collector::{Collector, MetadataFile, location};
pub use error::{ParseError, ParseResult};
pub use integers::{Endian, slice};
pub use json::{any_value, check_json_size, keys, one_or_many, parse_json, person};
pub use not_installed::{is_cached, is_download_cache, is_sample_name};
pub use origin::Origin;
pub use parsed::ParsedFile;
pub use path_list::PathList;
pub use reader::{Level, Reader, RegisteredReader, extension, prefix_before};
pub use source::SourceFile;
pub use spool::Spool;
pub use text::{Stanza, assignment, decode, read_text, stanzas};
pub use unzip::{Archive, Member, Unzipper};
pub use window::Window;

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
    pub details: Details,
    /// This is the location of the metadata.
    pub location: Location,
    /// This is the position of the layer that added the package.
    pub layer: usize,
    /// The package is installed into this folder: `site-packages`, `node_modules`, or the image's
    /// root for an OS package. It is `None` if the package has no folder of its own.
    pub root: Option<NodeId>,
    /// These are the package's files and symlinks that exist in the image. Folders are left out.
    pub files: Vec<OwnedFile>,
    /// A later layer replaced these files of an OS package. They are sorted, and not in `files`.
    pub replaced: Vec<NodeId>,
    /// This is the position in [`Declarations::packages`] of the package that contains this one.
    pub parent: Option<usize>,
    /// Whether it is a copy inside another package, which may have rewritten its files.
    pub vendored: bool,
    /// The package's file list was written for this version, though the metadata claims another.
    pub recorded_version: Option<String>,
    /// Leftover metadata beside the package claims this version, whose files were overwritten.
    pub stale_version: Option<String>,
}

impl Declaration {
    /// Returns each file whose size the package manager recorded, and whether it has that size.
    pub fn recorded_files<'t>(
        &self,
        tree: &'t FileTree<'_>,
    ) -> impl Iterator<Item = (Node<'t>, bool)> {
        self.files.iter().filter(|file| !file.editable).filter_map(|file| {
            let node = tree.node(file.node);
            Some((node, file.recorded_size? == node.follow()?.content()?.size))
        })
    }
}

/// A file or symlink that belongs to a package.
#[derive(Debug, Clone, Copy)]
pub struct OwnedFile {
    pub node: NodeId,
    /// The package manager recorded this size for the file.
    pub recorded_size: Option<u64>,
    /// Whether it is a configuration file, which users are meant to edit.
    pub editable: bool,
}

/// Runs the readers in order. A package can contain those of its own reader and of later readers.
pub fn read(
    readers: &[RegisteredReader],
    tree: &FileTree<'_>,
    budget: &Budget,
) -> Result<Declarations, Exceeded> {
    let extracts = readers.iter().map(|reader| tree.extracts(reader.id, budget));
    let extracts = extracts.collect::<Result<Vec<_>, _>>()?;
    let mut collector = Collector::new(tree, &extracts, budget);
    for ((number, RegisteredReader { reader, .. }), own) in (0..).zip(readers).zip(&extracts) {
        collector.reader = number;
        // A link can put a parsed file at any path, so the reader checks the path again.
        for extract in own.iter().filter(|extract| reader.counts(extract)) {
            // A symlink counts only if its target does not, as when uv links a wheel from its
            // cache.
            if collector.link_target(extract).is_some_and(|target| reader.counts(target)) {
                continue;
            }
            if let Some((file, parsed)) = collector.open(extract) {
                reader.declare(&file, parsed, &mut collector);
            }
            budget.check()?;
        }
        reader.finish(&mut collector);
    }
    for path in tree.unread_files().map(Node::path) {
        if readers.iter().any(|registered| registered.reader.wants(&path)) {
            collector.report(&path, "it is stored as a sparse file, which is not read");
        }
    }
    budget.check().map(|()| collector.settle())
}
