//! Package URLs against the specification's cases, and readers against real databases.

mod databases;
mod purls;

fn data(path: &str) -> Vec<u8> {
    std::fs::read(crate::support::data(path)).expect("the data set has this file")
}
