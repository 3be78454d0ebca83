//! Programs and libraries that no package manager installed.

pub mod advisories;
mod c_strings;
pub(super) mod contents;
pub mod elf;
pub mod finder;
pub mod program;
pub mod projects;
pub mod runtime;
mod sboms;
mod upstream;
