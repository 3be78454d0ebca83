//! Recognising packages by their files, and teaching models, through the real binary.

#![expect(clippy::unwrap_used, reason = "a fixture that fails should panic")]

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
