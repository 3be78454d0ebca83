//! Java archives.

pub mod advisories;
mod archive;
mod classes;
mod file_name;
mod format;
mod groups;
mod identity;
mod manifest;
mod pom;
pub mod reader;
pub mod recognition;
mod tarball;
pub mod version;
mod without_pom;
