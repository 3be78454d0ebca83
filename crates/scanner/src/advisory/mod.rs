//! OSV advisories, and which packages they affect.
//!
//! OSV publishes one database for each ecosystem, as a zip archive. A [`Feed`] streams the archives
//! that its images need into indexes on disk, and answers from those. Each ecosystem supplies its
//! own behaviour through [`rules`], and `clearance` collects what could not be checked.

mod archive;
mod assess;
mod changes;
mod clearance;
mod counts;
mod feed;
mod finding;
mod index;
mod indexer;
mod matcher;
mod merge;
pub mod osv;
mod plan;
pub mod range;
mod rank;
pub mod rating;
mod record;
mod remote;
pub mod rules;
mod snapshot;
mod source;
pub mod triage;
mod update;

pub use clearance::has_uncertain_version;
pub use counts::Marker;
pub use feed::{DEFAULT_MAX_AGE, DatabaseStatus, Feed, FeedSettings};
pub use finding::{Assessment, Finding, Severity, State, Summary, findings_in, link};
pub use rank::Rank;
pub use source::Source;
