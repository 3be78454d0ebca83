//! The `spec` of both kinds of report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
