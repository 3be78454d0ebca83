//! What a scan hands to the writer of reports.

use std::sync::Arc;

use layerprint_popularity::Features;

use super::failure::Failure;

/// What a scan found. Thousands may wait to be written, so the inventory is compressed.
#[derive(Debug)]
pub struct Scanned {
    pub packed_sbom: Box<[u8]>,
    pub packages: usize,
    pub features: Features,
    /// The model's id.
    pub model: String,
    /// The manifest that was read, by repository and digest.
    pub manifest: String,
}

pub type Outcome = Result<Arc<Scanned>, Failure>;
