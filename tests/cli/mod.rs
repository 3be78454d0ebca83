//! The output and exit codes of `scan` and `diff`, and what other tools make of their documents.

mod diff;
mod documents;
mod foreign_sboms;
mod gate;
mod import;
mod merge_request;
mod peers;
mod pipelines;
mod scan;
mod settings;
mod stored;
mod tables;
