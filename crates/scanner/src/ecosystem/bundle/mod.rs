//! Finds the npm packages in JavaScript bundles, from the module paths and licence comments that
//! the bundler left, and from fingerprints of string literals and lines.

mod banner;
mod examine;
mod finder;
mod installed;
mod lexer;
mod lines;
mod module_path;
mod namesakes;
mod runtime;
pub mod script;

pub use finder::Bundles;
