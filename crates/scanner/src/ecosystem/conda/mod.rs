//! conda packages.

pub mod advisories;
pub mod reader;
