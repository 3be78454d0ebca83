//! An image's packages and the evidence for each.

pub mod format;
mod inventory;
mod join;

pub use inventory::{Coverage, Evidence, ImageSummary, Package, Sbom, UnrecognizedFolder};
pub use join::join;
