//! Checks against the public data sets in `LAYERPRINT_DATA`, and against other tools.
#![cfg(test)]

#[path = "../support/mod.rs"]
pub mod support;

mod advisory;
mod declared;
mod formats;
mod popularity;
mod triage;
