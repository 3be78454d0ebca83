//! Scanning, learning and the command line: everything that needs no cluster.
#![cfg(test)]

pub mod support;

mod advisory;
mod bundles;
mod cli;
mod declared;
mod ecosystems;
mod image;
mod jars;
mod layer;
mod native;
mod page;
mod popularity;
mod recognition;
mod triage;
