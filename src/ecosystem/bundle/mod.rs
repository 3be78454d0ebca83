//! JavaScript bundles.

use crate::evidence::Finder;

pub struct Bundles;

impl Finder for Bundles {}
