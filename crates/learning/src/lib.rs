//! Trains and evaluates models. Only this crate links LightGBM.
//!
//! - [`learn`]: from the files of releases to a recognition model
//! - [`pypi`]: the files of releases, from a Python package index
//! - [`eval`]: the PraxiPaaS paper's protocol and its tuning algorithm
//! - [`popularity`]: training data for popularity estimators, and their evaluation

mod columbus;
pub mod eval;
pub mod learn;
pub mod popularity;
pub mod pypi;
