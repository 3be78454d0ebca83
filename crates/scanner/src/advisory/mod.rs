//! Advisories, and which packages they affect.
//!
//! Each [`publisher`] turns its own format into one kind of [`record`]. A [`Feed`] streams the
//! archives that its images need into indexes on disk, and answers from those. A [`built`] feed
//! holds such indexes ready-made. Each ecosystem supplies its own behaviour through [`rules`], and
//! `clearance` collects what could not be checked.

mod archive;
mod assess;
pub mod built;
mod catalogue;
mod changes;
mod clearance;
mod counterparts;
mod counts;
mod coverage;
mod feed;
mod finding;
mod index;
mod indexer;
mod location;
mod matcher;
mod merge;
pub mod osv;
mod osv_export;
mod plan;
pub mod publisher;
pub mod range;
mod rank;
pub mod rating;
pub mod record;
mod remote;
pub mod rules;
mod snapshot;
mod snapshots;
mod source;
pub mod support;
pub mod triage;

pub use clearance::has_uncertain_version;
pub use counterparts::{Counterpart, Counterparts};
pub use counts::{Marker, Unchecked};
pub use feed::{DEFAULT_MAX_AGE, DatabaseStatus, Feed, FeedSettings, RegistryAccess};
pub use finding::{
    AcceptedGap, Assessment, Finding, FixState, Severity, State, Summary, UnfixedCount,
    findings_in, link,
};
pub use rank::{Rank, sort_by_urgency};
pub use snapshots::ArchiveId;
pub use source::{PUBLIC_FEED, Source};
