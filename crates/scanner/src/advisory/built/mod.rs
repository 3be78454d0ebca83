//! Built feeds: every source's advisories as small ready-made indexes, with a manifest.
//!
//! A part is the index of one database's release, compressed, with its ratings resolved. Files are
//! named after their digests and the manifest is written last, so a reader that meets a feed while
//! it is replaced never mixes two builds.

mod build;
mod manifest;
mod part;
mod reader;

pub use build::{BuildError, BuildOptions, build, push};
pub use manifest::{Credit, MANIFEST_FILE, Manifest};
pub(super) use reader::BuiltFeed;

const ARTIFACT_TYPE: &str = "application/vnd.layerprint.feed.v1";
