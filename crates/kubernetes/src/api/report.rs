//! One interface to both kinds of report, so that their lifecycle is written once.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    ContainerSBOM, ContainerSBOMSpec, EstimateRecord, FORMAT_VERSION, ImageSpec, PopularityReport,
    PopularityReportSpec, Usage,
};

/// A ContainerSBOM or a PopularityReport.
pub trait Report:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + PartialEq
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
    fn blank(name: &str, image: ImageSpec) -> Self;
    fn image(&self) -> &ImageSpec;
    fn conditions(&self) -> &[Condition];
    fn conditions_mut(&mut self) -> &mut Vec<Condition>;
    fn usage(&self) -> Option<&Usage>;
    fn usage_mut(&mut self) -> &mut Usage;
    fn has_results(&self) -> bool;
    /// Returns the layerprint release that made the results, and its model's or estimators' id.
    fn made_by(&self) -> Option<(&str, &str)>;
    fn set_made_by(&mut self, release: &str, id: &str);
}

/// Defines the accessors of the fields that both kinds have under the same names.
macro_rules! shared_fields {
    () => {
        fn image(&self) -> &ImageSpec {
            &self.spec.image
        }

        fn conditions(&self) -> &[Condition] {
            self.status.as_ref().map_or(&[], |status| &status.conditions)
        }

        fn conditions_mut(&mut self) -> &mut Vec<Condition> {
            &mut self.status.get_or_insert_default().conditions
        }

        fn usage(&self) -> Option<&Usage> {
            self.status.as_ref().map(|status| &status.usage)
        }

        fn usage_mut(&mut self) -> &mut Usage {
            &mut self.status.get_or_insert_default().usage
        }
    };
}

impl Report for ContainerSBOM {
    fn blank(name: &str, image: ImageSpec) -> Self {
        Self::new(name, ContainerSBOMSpec { image })
    }

    shared_fields!();

    fn has_results(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.summary.is_some())
    }

    fn made_by(&self) -> Option<(&str, &str)> {
        self.status.as_ref()?.scan.as_ref().map(|scan| (&*scan.scanner, &*scan.model))
    }

    fn set_made_by(&mut self, release: &str, id: &str) {
        let scan = self.status.get_or_insert_default().scan.get_or_insert_default();
        (scan.format_version, scan.scanner, scan.model) =
            (FORMAT_VERSION, release.into(), id.into());
    }
}

impl Report for PopularityReport {
    fn blank(name: &str, image: ImageSpec) -> Self {
        Self::new(name, PopularityReportSpec { image })
    }

    shared_fields!();

    fn has_results(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.estimate.is_some())
    }

    fn made_by(&self) -> Option<(&str, &str)> {
        self.status.as_ref()?.estimated_by.as_ref().map(|by| (&*by.release, &*by.estimators))
    }

    fn set_made_by(&mut self, release: &str, id: &str) {
        let record = EstimateRecord { release: release.into(), estimators: id.into() };
        self.status.get_or_insert_default().estimated_by = Some(record);
    }
}
