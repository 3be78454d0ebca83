//! Collects the tables that popularity estimators learn from, and compares estimators with baselines.

pub mod crawl;
pub mod eval;
