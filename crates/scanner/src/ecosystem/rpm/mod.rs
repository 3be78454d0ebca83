//! Red Hat, SUSE and the other distributions that use rpm.

pub mod advisories;
mod berkeley;
mod btree;
pub mod build_info;
mod header;
mod ndb;
pub mod origin;
pub mod reader;
mod sqlite;
mod wal;

pub use header::source_of_rpm;
