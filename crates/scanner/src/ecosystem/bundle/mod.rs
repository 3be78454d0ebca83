//! JavaScript bundles: what the bundler left of its inputs, and the literals and lines of the rest.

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
