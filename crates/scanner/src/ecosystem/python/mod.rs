//! Python distributions.

pub mod advisories;
mod assignment;
pub mod egg;
mod frozen;
pub mod inferred;
mod marshal;
mod module;
mod names;
mod origin;
pub mod reader;
pub mod recognition;
mod statement;
mod vendored;
pub mod version;
