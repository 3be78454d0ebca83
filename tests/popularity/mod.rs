//! DARTER, DIM and the `popularity` commands, on tables that the tests invent.

mod commands;
mod crawl;
mod dim;
mod fixture;
mod tables;
mod waste;
