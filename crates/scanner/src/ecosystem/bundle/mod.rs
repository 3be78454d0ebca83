//! JavaScript bundles: what the bundler left of its inputs, and the literals and lines of the rest.

mod banner;
mod finder;
mod lexer;
mod lines;
mod module_path;
pub mod script;

pub use finder::Bundles;
