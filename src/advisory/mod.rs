//! OSV advisories, and which packages they affect.

mod feed;
mod finding;

pub use feed::{DEFAULT_MAX_AGE, DumpStatus, Feed, Source};
pub use finding::{Assessment, Finding, Severity, State, Summary};
