//! Debian, Ubuntu and the other distributions that use dpkg.

pub mod advisories;
pub mod chisel;
pub mod dpkg;
pub mod origin;
pub mod recognition;
