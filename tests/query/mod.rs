//! The commands that read a cluster's reports, against a real API server.

mod diff;
mod export;
mod find;
mod findings;
mod reports;
mod unchecked;
mod workloads;
