//! layerprint in a cluster: the custom resources, the operator that writes them, and the queries
//! that read them.

pub mod api;
pub mod operator;
pub mod query;
