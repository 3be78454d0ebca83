//! npm packages.

pub mod advisories;
pub mod reader;
pub mod recognition;
