//! An image's packages and the evidence for each.

mod coverage;
mod evidence;
pub mod format;
mod found;
mod inventory;
mod join;
mod ownership;

pub use inventory::{Coverage, Evidence, ImageSummary, Package, Sbom, UnrecognizedFolder};
pub use join::join;
