//! Image features, DARTER and DIM.

use crate::layer::FileTree;
use crate::package::Os;

/// What an image's popularity is estimated from.
#[derive(Debug, Clone, PartialEq)]
pub struct Features {}

impl Features {
    pub fn of(
        _tree: &FileTree<'_>,
        _os: Option<&Os>,
        _layers: usize,
        _download_bytes: u64,
        _actual_bytes: u64,
    ) -> Self {
        Self {}
    }
}
