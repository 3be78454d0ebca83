//! Python distributions.

pub mod advisories;
mod assignment;
pub mod egg;
mod frozen;
pub mod inferred;
mod marshal;
mod module;
mod names;
pub mod reader;
pub mod recognition;
mod statement;
pub mod version;
