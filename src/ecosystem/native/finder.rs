//! Native code by its strings.

use crate::evidence::Finder;

pub struct Programs;

impl Finder for Programs {}
