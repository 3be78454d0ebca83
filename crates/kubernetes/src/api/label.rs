//! Keys of labels and annotations.

pub const PREFIX: &str = "layerprint.dev/";
/// This label on a chunk holds the name of its ContainerSBOM.
pub const REPORT: &str = "layerprint.dev/report";
/// This label on a chunk holds the checksum of the contents that it is part of.
pub const CONTENTS: &str = "layerprint.dev/contents";
/// This ContainerSBOM annotation holds the checksum of what Dependency-Track last received.
pub const UPLOADED: &str = "layerprint.dev/uploaded";
/// This ContainerSBOM annotation says whether the image ran when Dependency-Track was last told.
pub const UPLOADED_RUNNING: &str = "layerprint.dev/uploaded-running";
/// This ContainerSBOM annotation holds a hash of each finding that the webhook has been told of.
pub const ANNOUNCED: &str = "layerprint.dev/announced";
/// This annotation and the next hold the two parts of a ContainerSBOM's [brief](crate::api::Brief).
pub const BRIEF: &str = "layerprint.dev/brief";
pub const BRIEF_ROWS: &str = "layerprint.dev/brief-rows";
/// This label on a Lease or a `NamespaceWatch` names the group of replicas that share the images.
pub const GROUP: &str = "layerprint.dev/group";
