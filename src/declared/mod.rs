//! What package managers recorded.

use std::io::Read;

use crate::layer::{Extractor, FileHead, FileTree, NodeId};
use crate::package::{Os, Problem, Release, SourcePackage};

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
    /// root for an operating system's package. `None` if it has no files of its own.
    pub root: Option<NodeId>,
    /// Its files and symlinks that are in the image, without folders.
    pub files: Vec<OwnedFile>,
    /// The position in [`Declarations::packages`] of the package that contains this one.
    pub parent: Option<usize>,
    /// A copy inside another package, whose files may have been rewritten.
    pub vendored: bool,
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
#[derive(Debug, Clone, Copy)]
pub struct Readers;

impl Extractor for Readers {
    fn version(&self) -> &'static str {
        "0"
    }

    fn follows_link(&self, _path: &str) -> bool {
        false
    }

    fn extract(&self, _file: &FileHead<'_>, _content: &mut dyn Read) -> Option<Vec<u8>> {
        None
    }
}

pub fn read(_tree: &FileTree<'_>) -> Declarations {
    Declarations::default()
}
