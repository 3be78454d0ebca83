//! Rust crates.

pub mod advisories;
pub mod auditable;
pub mod panics;
