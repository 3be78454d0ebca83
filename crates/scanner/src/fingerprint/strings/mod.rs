//! Recognises code by its string constants, which outlast compilers, linkers and minifiers.
//!
//! The method is the one for paths, with a file's strings as its tokens. While a layer streams
//! past, a file is reduced to a [`Sketch`] that depends on no model. Its tokens are routed to
//! submodels, which propose learned [`Build`]s; each build's sample of strings then confirms it.
//!
//! - `sketch`, `mention`: what is kept of a file
//! - `build`, `profile`: what is learned and stored of a project
//! - `model`, `confirm`: from a sketch to projects, with forks told apart
//! - `version`: which mention is a project's own version
//! - [`witnesses`]: which strings bound it, if it states none

mod build;
mod confirm;
mod mention;
mod model;
mod profile;
mod sketch;
mod version;
pub mod witnesses;

pub use build::Build;
pub use confirm::{Excerpt, Match, confirm};
pub use mention::Mention;
pub use model::{Candidate, StringModel};
pub use profile::Profile;
pub(super) use profile::StoredProfile;
pub use sketch::{Sample, Sampler, Sketch, Sketcher, StringRules, is_phrase, token};
pub use version::{bare_version_test, sole_version};
