//! Java archives.

pub mod advisories;
mod archive;
mod classes;
mod groups;
mod identity;
mod manifest;
pub mod reader;
pub mod recognition;
pub mod version;
mod without_pom;
