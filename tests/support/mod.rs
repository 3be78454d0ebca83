//! What every test suite shares: images made on the spot, and the real binary.

mod binary;
pub mod cluster;
pub mod contents;
pub mod documents;
pub mod feed_server;
pub mod feeds;
pub mod front;
mod images;
pub mod publishers;
mod referees;
pub mod registry;
mod stacks;
pub mod triage;
pub mod version;

pub use binary::{Run, layerprint, package, run, scan};
pub use images::{LayerBuilder, TestImage, gzip, sha256};
pub use referees::{data, python};
pub use stacks::{install, stack};
