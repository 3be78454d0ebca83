//! Python distributions.

pub mod advisories;
pub mod egg;
pub mod index;
pub mod inferred;
pub mod module;
pub mod reader;
pub mod recognition;
pub mod version;
