//! npm packages.

pub mod advisories;
pub mod inferred;
pub mod reader;
pub mod recognition;
