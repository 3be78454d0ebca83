//! Finds the npm packages in JavaScript bundles, from the module paths and licence comments that
//! the bundler left, and from fingerprints of string literals and lines.

mod banner;
mod examine;
mod finder;
mod inline_map;
mod installed;
mod lexer;
mod lines;
mod lock;
mod module_path;
mod namesakes;
mod parser;
mod runs;
mod runtime;
pub mod script;
mod versions;

pub use finder::Bundles;
