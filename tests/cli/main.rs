//! The output and exit codes of `scan` and `diff`, and what other tools make of their documents.
#![cfg(test)]

#[path = "../advisory/fixture.rs"]
pub mod feeds;
#[path = "../support/mod.rs"]
pub mod support;

mod diff;
mod documents;
pub mod fixture;
mod gate;
mod import;
mod peers;
mod pipelines;
mod scan;
