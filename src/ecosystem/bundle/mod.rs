//! JavaScript bundles: what the bundler left of its inputs, and the string literals of the rest.

mod banner;
mod finder;
mod lexer;
mod module_path;
pub mod script;

pub use finder::Bundles;
