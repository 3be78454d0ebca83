//! The `scan` command's output and exit codes, and what other tools make of its documents.
#![cfg(test)]

#[path = "../support/mod.rs"]
pub mod support;

mod documents;
mod fixture;
mod peers;
mod scan;
