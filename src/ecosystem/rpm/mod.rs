//! Red Hat, SUSE and the other distributions that use rpm.

pub mod advisories;
mod berkeley;
mod header;
mod ndb;
pub mod reader;
mod sqlite;
