//! Turns layer tarballs into indexes, and indexes into the file tree that a container sees.
//!
//! A layer is never unpacked or held in memory. One streaming pass records every entry, and
//! hands the few files that matter to an [`Extractor`]. The index does not depend on any model,
//! so it is cached by digest and a shared base layer is read once.

mod body;
mod cache;
mod children;
mod decompress;
mod entries;
mod extract;
mod index;
pub mod limits;
mod node;
mod overlay;
mod path;
mod python;
mod read;
mod read_ahead;
mod tree;

pub use cache::LayerCache;
pub use extract::{Extracted, Extractor, FileHead, NoScratchSpace, UnreadLink};
pub use index::{Content, LayerIndex};
pub use limits::Budget;
pub use node::{Node, NodeId};
pub use path::split_path;
pub use python::version_mark;
pub use read::{read_layer, read_linked_files};
pub use tree::FileTree;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes did not arrive, or were not the ones that the manifest names.
    #[error(transparent)]
    Source(std::io::Error),
    #[error("the archive is truncated or damaged: {0}")]
    Damaged(std::io::Error),
    #[error(transparent)]
    TooLarge(#[from] limits::Exceeded),
    #[error(transparent)]
    NoScratchSpace(NoScratchSpace),
}
