//! What both kinds of report have in common.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Keys of labels and annotations.
pub mod label {
    pub const PREFIX: &str = "layerprint.dev/";
    /// On a chunk, the name of its ContainerSBOM.
    pub const REPORT: &str = "layerprint.dev/report";
    /// On a chunk, the checksum of the contents that it is part of.
    pub const CONTENTS: &str = "layerprint.dev/contents";
    /// On a ContainerSBOM, an annotation: the checksum of what Dependency-Track last received.
    pub const UPLOADED: &str = "layerprint.dev/uploaded";
    /// On a ContainerSBOM, an annotation: whether it ran when Dependency-Track was last told.
    pub const UPLOADED_RUNNING: &str = "layerprint.dev/uploaded-running";
    /// On a ContainerSBOM, annotations: the two parts of its [brief](crate::api::Brief).
    pub const BRIEF: &str = "layerprint.dev/brief";
    pub const BRIEF_ROWS: &str = "layerprint.dev/brief-rows";
    /// On a Lease or a `NamespaceWatch`, the group of replicas that share the same images.
    pub const GROUP: &str = "layerprint.dev/group";
}

/// The types of a report's conditions. All but `Ready` are present only while they are true.
pub mod condition {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

    /// The report holds complete results.
    pub const READY: &str = "Ready";
    /// The last scan failed in a way that trying again cannot mend.
    pub const STALLED: &str = "Stalled";
    /// The results are from an earlier model or release, because scanning again failed.
    pub const OUTDATED: &str = "Outdated";

    pub fn find<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
        conditions.iter().find(|condition| condition.type_ == kind)
    }

    pub fn is_true(conditions: &[Condition], kind: &str) -> bool {
        find(conditions, kind).is_some_and(|condition| condition.status == "True")
    }
}

/// Which image the report is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageSpec {
    /// The image as the first Pod to run it named it, without a digest. Its tag may have moved.
    pub image: String,
    /// The digest that the node reports for the running container: that of a manifest, of a
    /// multi-platform index or, for an image without either, of its configuration.
    pub digest: String,
    /// The node's platform, such as linux/amd64. Absent if the Node could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_platform: Option<String>,
}
