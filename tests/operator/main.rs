//! The operator, against a real API server and real registries.

#[path = "../support/cluster.rs"]
pub mod cluster;
#[path = "../support/mod.rs"]
pub mod support;

mod definitions;
