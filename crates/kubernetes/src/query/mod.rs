//! Answers questions about images: those of a cluster's reports, with the caller's own
//! permissions, or any that were scanned locally.

mod answer;
mod backlog;
mod catalog;
mod cluster;
mod constraint;
mod diff;
mod expiry;
mod inventories;
mod listing;
mod place;
mod question;
mod reach;
mod selection;
mod survey;
mod upgrades;

pub use answer::{Answer, Match};
pub use backlog::{Affected, Backlog, Filter, Grouping, Item, Provenance};
pub use cluster::{Cluster, Error};
pub use diff::{Change, Changes, Diff};
pub use inventories::{Inventories, Purpose};
pub use place::{Origin, Place, Subject};
pub use question::{BadQuestion, Question};
pub use reach::{Gap, SearchCoverage};
pub use selection::{LabelTest, Period, Selection, When};
pub use survey::{Detail, Reading, Survey};
pub use upgrades::{Further, Removal, Upgrade};
