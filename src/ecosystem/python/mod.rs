//! Python distributions.

pub mod advisories;
pub mod egg;
pub mod index;
pub mod reader;
pub mod version;
