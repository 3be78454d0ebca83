//! The operator and the queries, against a real API server.
#![cfg(test)]

pub mod support;

mod operator;
mod query;
