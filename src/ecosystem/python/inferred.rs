//! Python packages that were never learned.

use crate::evidence::Finder;

pub struct Inference;

impl Finder for Inference {
    fn extractors(&self) -> crate::layer::Extractors<'static> {
        &[&super::module::Modules]
    }
}
