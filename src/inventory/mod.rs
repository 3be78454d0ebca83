//! The types that describe an image's software. They depend on no other module.

mod release;
mod sbom;

pub use release::{Details, Ecosystem, Os, Problem, PurlError, Release, SourcePackage};
pub use sbom::{
    Coverage, Evidence, ImageSummary, Package, Sbom, UnidentifiedProgram, UnrecognizedFolder,
};
