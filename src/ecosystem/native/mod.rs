//! Programs and libraries that no package manager installed.

pub mod advisories;
pub mod elf;
pub mod finder;
pub mod runtime;
