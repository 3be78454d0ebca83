//! PHP's Composer packages.

pub mod advisories;
pub mod reader;
pub mod version;
