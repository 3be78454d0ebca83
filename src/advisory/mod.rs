//! OSV advisories, and which packages they affect.
//!
//! OSV publishes a zip archive, here called a dump, for each ecosystem. A [`Feed`] streams the
//! dumps that its images need into indexes on disk, and answers from those.

mod archive;
mod assess;
mod feed;
mod finding;
mod index;
mod matcher;
mod merge;
mod range;
mod record;
pub mod rules;
mod source;
pub mod triage;
mod worst;

pub use crate::ecosystem::version::Version;
pub use feed::{DEFAULT_MAX_AGE, DumpStatus, Feed};
pub use finding::{Assessment, Finding, Severity, State, Summary};
pub use source::Source;
