//! Java archives.

pub mod advisories;
mod archive;
mod groups;
mod identity;
pub mod reader;
pub mod recognition;
pub mod version;
