//! DARTER, DIM and the `popularity` commands, on tables that the tests invent.
#![cfg(test)]

#[path = "../support/registry.rs"]
pub mod registry;
#[path = "../support/mod.rs"]
pub mod support;

mod commands;
mod crawl;
mod dim;
mod fixture;
mod tables;
mod waste;
