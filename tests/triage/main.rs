//! KEV, EPSS and exceptions, on invented findings.
#![cfg(test)]

pub mod fixture;
#[path = "../support/front.rs"]
pub mod front;
#[path = "../support/mod.rs"]
pub mod support;

mod catalogues;
mod ignore_files;
mod statements;
