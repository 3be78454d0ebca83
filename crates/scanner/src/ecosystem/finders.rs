//! Every way of finding packages that neither metadata nor learned paths reveal.

use super::{bundle, java, native, npm, python};
use crate::evidence::Finder;

/// In the order in which they run. Each sees what those before it found.
pub static FINDERS: &[&dyn Finder] = &[
    &python::inferred::Inference,
    &npm::inferred::Inference,
    &java::recognition::Classes,
    &native::finder::Programs,
    &bundle::Bundles,
];
