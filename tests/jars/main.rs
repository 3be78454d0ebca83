//! Jars by their classes: Debian's real Log4j and Tomcat, disguised as build tools do.
#![cfg(test)]

#[path = "../support/mod.rs"]
pub mod support;

mod disguises;
mod fixtures;
mod learning;
