//! Answers questions from a cluster's reports, with the caller's own permissions.

mod answer;
mod cluster;
mod constraint;
mod listing;
mod question;
mod search;

pub use answer::{Answer, Gap, Match, Origin};
pub use cluster::{Cluster, Error};
pub use question::{BadQuestion, Question};
pub use search::Search;
