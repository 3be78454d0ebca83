//! Go modules.

pub mod advisories;
pub mod build_info;
mod modules;
