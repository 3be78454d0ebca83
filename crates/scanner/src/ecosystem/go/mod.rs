//! Go modules.

pub mod advisories;
pub mod build_info;
mod main_version;
mod modules;
mod stamps;
