//! Turns layer tarballs into indexes, and indexes into the file tree that a container sees.
//!
//! A layer is never unpacked or held in memory. One streaming pass records every entry, and
//! shows each file to the [`Extractor`]s that want it. The index depends on the layer's bytes alone,
//! so it is cached by digest and a shared base layer is read once.

mod body;
mod budget;
mod cache;
mod children;
mod decompress;
mod entries;
mod extract;
mod index;
pub mod limits;
mod links;
mod members;
mod node;
mod overlay;
mod path;
mod pool;
mod read;
mod read_ahead;
mod tree;

pub use budget::{Budget, Reservation};
pub use cache::LayerCache;
pub use extract::{
    Extracted, Extraction, Extractor, Extractors, FileHead, Interest, NoScratchSpace, Watcher,
};
pub use index::{Content, LayerIndex};
pub use links::{LinkedExtracts, UnreadLink, read_linked_files};
pub use members::{Inflated, Members};
pub use node::{Node, NodeId};
pub use path::{clean_path, split_path};
pub use pool::MemoryPool;
pub use read::{OPAQUE_MARKER, WHITEOUT_PREFIX, read_layer};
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
