//! Recognising packages by their files, and teaching models, through the real binary.

#![expect(clippy::unwrap_used, reason = "a fixture that fails should panic")]

#[path = "../support/registry.rs"]
pub mod registry;
#[path = "../support/mod.rs"]
pub mod support;

mod disguised;
mod evaluation;
mod evidence;
mod fixture;
mod gems;
mod index;
mod layouts;
mod learning;
mod models;
mod properties;
mod unlearned;
