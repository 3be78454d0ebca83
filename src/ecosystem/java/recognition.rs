//! Jars by their classes.

use crate::evidence::Finder;

pub struct Classes;

impl Finder for Classes {}
