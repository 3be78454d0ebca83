//! Weighs what metadata declares against what the files show.

mod coverage;
mod found;
mod join;
mod ownership;
mod verdict;

pub use join::join;
