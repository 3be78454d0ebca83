//! What the binary reads from package managers' metadata.
#![cfg(test)]

#[path = "../support/mod.rs"]
pub mod support;

mod binaries;
mod damage;
mod fixtures;
mod java;
mod languages;
mod layers;
mod npm;
mod python;
mod rpm;
mod systems;
