//! The custom resources of `layerprint.dev/v1alpha1`. Their comments are what `kubectl explain`
//! prints, and the files in `crds/` are generated from them.

mod brief;
pub mod condition;
mod container_sbom;
mod contents;
mod exception;
pub mod fit;
mod fixable_since;
mod image_spec;
pub mod label;
mod name;
mod namespace_watch;
mod overflow;
pub mod packed;
mod popularity_report;
mod read;
mod report;
mod stored;
mod usage;
mod watches;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use sha2::{Digest, Sha256};

pub use brief::Brief;
pub use container_sbom::{
    ContainerSBOM, ContainerSBOMSpec, ContainerSBOMStatus, Editions, PackageSummary, ScanRecord,
};
pub use contents::{Form, as_stored, remove_title};
pub use exception::{InvalidException, VulnerabilityException, VulnerabilityExceptionSpec};
pub use fixable_since::FixableSince;
pub use image_spec::ImageSpec;
pub use name::is_object_name;
pub use namespace_watch::{NamespaceWatch, NamespaceWatchSpec, OperatorLeases, UnreportedImage};
pub use overflow::{ContainerSBOMChunk, ContainerSBOMChunkSpec, MAX_OBJECT_BYTES, Overflow};
pub use popularity_report::{
    EstimateRecord, HubCounts, PopularityReport, PopularityReportSpec, PopularityReportStatus,
};
pub use read::{is_object_missing, read_contents, within};
pub use report::Report;
pub use stored::Contents;
pub use usage::{Usage, Workload};
pub use watches::{Watch, WatchState, living_groups, read_watches};

/// This build reads and writes this version of a ContainerSBOM's contents, chunks included.
pub const FORMAT_VERSION: u32 = 1;

pub const OVER_BUDGET: &str = "the reports have used up their storage budget, so this one has only totals; raise reports.storageBudget, or shorten the retention";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the image has not been scanned: {0}")]
    NotScanned(String),
    #[error("the report has format {0}, but this layerprint reads {FORMAT_VERSION}; upgrade it")]
    NewerFormat(u32),
    #[error("the report's chunk {0} is missing; delete the report to have it rebuilt")]
    MissingChunk(String),
    #[error("the report's contents are damaged ({0}); delete the report to have it rebuilt")]
    DamagedChunks(String),
    #[error("the inventory is over the limit of {0} MiB when compressed")]
    TooLarge(usize),
    #[error("{OVER_BUDGET}")]
    OverBudget,
    #[error(transparent)]
    Kubernetes(#[from] kube::Error),
}

impl Error {
    fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::DamagedChunks(cause.to_string())
    }
}

pub fn definitions() -> [CustomResourceDefinition; 5] {
    [
        ContainerSBOM::crd(),
        ContainerSBOMChunk::crd(),
        PopularityReport::crd(),
        NamespaceWatch::crd(),
        VulnerabilityException::crd(),
    ]
}

/// Returns 128 bits of the SHA-256 in hexadecimal, which is short enough for a label.
pub fn checksum(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}
