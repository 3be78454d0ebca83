//! NuGet packages.

pub mod advisories;
pub mod bundle;
pub mod reader;
