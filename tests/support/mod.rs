//! What every test suite shares: images made on the spot, and the real binary.

mod binary;
mod images;
mod referees;
mod stacks;

pub use binary::{Run, layerprint, package, run, scan};
pub use images::{LayerBuilder, TestImage, gzip, sha256};
pub use referees::{data, python};
pub use stacks::{install, stack};
