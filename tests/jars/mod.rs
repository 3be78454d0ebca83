//! Jars by their classes: Debian's real Log4j and Tomcat, disguised as build tools do.

mod containers;
mod disguises;
mod fixtures;
mod learning;
mod ranges;
