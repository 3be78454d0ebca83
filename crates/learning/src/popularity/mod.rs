//! Collects the tables that popularity estimators learn from, and compares the estimators with
//! baselines.

pub mod crawl;
pub mod eval;
