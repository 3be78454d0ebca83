//! npm packages.

pub mod advisories;
pub mod reader;
