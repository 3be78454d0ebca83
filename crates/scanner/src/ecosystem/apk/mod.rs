//! Alpine, Wolfi and the other distributions that use apk.

pub mod advisories;
pub mod reader;
pub mod version;
