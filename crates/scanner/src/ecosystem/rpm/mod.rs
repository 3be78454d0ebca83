//! Red Hat, SUSE and the other distributions that use rpm.

pub mod advisories;
mod berkeley;
pub mod build_info;
mod header;
mod ndb;
pub mod origin;
pub mod reader;
mod sqlite;

pub use header::source_of_rpm;
