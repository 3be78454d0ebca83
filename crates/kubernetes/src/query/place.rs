//! Where an image runs.

use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::inventory::Sbom;
use serde::Serialize;

use crate::api::{Usage, Workload};

/// Which report something was read from. An image outside a cluster has no namespace or report.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Origin {
    pub namespace: String,
    pub report: String,
    pub image: String,
    pub digest: String,
}

/// An image in a namespace, with those of its workloads that were asked about.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Place {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub usage: Usage,
}

impl Place {
    pub fn outside_a_cluster(sbom: &Sbom) -> Self {
        let (image, digest) = (sbom.image.name.clone(), sbom.image.digest.clone());
        let origin = Origin { image, digest: digest.unwrap_or_default(), ..Origin::default() };
        Self { origin, usage: Usage::default() }
    }

    /// Names the workload as `NAMESPACE/KIND/NAME`.
    pub fn name_of(&self, workload: &Workload) -> String {
        format!("{}/{workload}", self.origin.namespace)
    }
}

/// An image with all that is known of it.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub place: &'a Place,
    pub sbom: &'a Sbom,
    pub assessment: Option<&'a Assessment>,
}
