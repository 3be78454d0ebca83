//! The output and exit codes of `scan` and `diff`, and what other tools make of their documents.

mod diff;
mod documents;
mod gate;
mod import;
mod peers;
mod pipelines;
mod scan;
