//! Ruby gems.

pub mod advisories;
pub mod reader;
pub mod recognition;
pub mod version;
