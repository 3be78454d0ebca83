//! The bytes that an image could do without, as a report gives them.

use layerprint_popularity as popularity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All sizes are unpacked ones, and no byte is counted twice.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Waste {
    /// The sum of the three kinds.
    pub bytes: u64,
    /// Files that a later layer deletes or overwrites.
    pub removed_bytes: u64,
    /// Package managers' caches.
    pub cache_bytes: u64,
    /// Further copies of a file.
    pub duplicate_bytes: u64,
    /// Where most of them lie, the largest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<WastedPlace>,
}

/// One place with bytes that can go.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WastedPlace {
    /// The absolute path of a file, or of a folder that holds several.
    pub path: String,
    /// Removed: a later layer deletes or overwrites it. Cache: a package manager's. Duplicate: a
    /// further copy.
    pub kind: WasteKind,
    /// The position of its layer, counting from 0 at the base.
    pub layer: u32,
    /// How much can go.
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WasteKind {
    Removed,
    Cache,
    Duplicate,
}

/// The image without its waste.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Saving {
    /// The waste for people, such as `48 MB (31%)`.
    pub size: String,
    /// The estimated number of pulls without it, which may be no higher.
    pub pulls: u64,
    /// The estimated number of stars without it.
    pub stars: u64,
}

convert! {
    struct Waste <= popularity::Waste { bytes, removed_bytes, cache_bytes, duplicate_bytes }
    lists { places }
}
convert! { struct WastedPlace <= popularity::WastedPlace { path, layer, bytes } converted { kind } }
convert! { enum WasteKind <= popularity::WasteKind { Removed, Cache, Duplicate } }
convert! { struct Saving <= popularity::Saving { size, pulls, stars } }
