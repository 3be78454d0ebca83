//! Keys of labels and annotations.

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
