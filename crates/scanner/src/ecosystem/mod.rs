//! All that is particular to one kind of package, with a folder each: its reader, its rules for
//! recognition, its version order and its rules for advisories.
//!
//! The pipeline's stages define small traits and name no ecosystem. The tables here hand them the
//! implementations.

pub mod advisories;
mod apk;
mod binary;
mod bitnami;
pub mod bundle;
mod composer;
mod conda;
mod deb;
mod dotnet;
mod finders;
mod gem;
mod go;
mod java;
mod maintainer;
pub mod native;
mod nix;
mod npm;
mod os_release;
pub mod python;
mod readers;
mod recognition;
mod rpm;
mod rust;
mod unread;
pub mod version;

pub use finders::FINDERS;
pub use maintainer::is_third_party;
pub use readers::{EXTRACTORS, READERS};
pub use recognition::RECOGNITION;
pub use rpm::source_of_rpm;
