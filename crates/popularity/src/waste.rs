//! The bytes in an image's layers that could go without changing what it runs.

use std::cmp::Reverse;
use std::fmt;

use layerprint_scanner::layer::{FileTree, Node, NodeId};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_PLACES: usize = 10;
/// Waste is grouped by folders this deep, which reaches `/usr/local/lib/python3.12` and still
/// gathers many files.
const PLACE_DEPTH: usize = 4;
/// Smaller copies, such as licences, are many and save next to nothing.
const MIN_DUPLICATE_BYTES: u64 = 4096;

const SYSTEM_CACHES: [&str; 8] = [
    "var/cache/apk",
    "var/cache/apt",
    "var/cache/dnf",
    "var/cache/libdnf5",
    "var/cache/tdnf",
    "var/cache/yum",
    "var/cache/zypp",
    "var/lib/apt/lists",
];
/// The caches of uv, conda and pnpm are left out: what is installed is often a hard link to them,
/// and where it is a copy, that is found as a duplicate.
const CACHES_AT_HOME: [&str; 9] = [
    ".cache/composer",
    ".cache/go-build",
    ".cache/pip",
    ".cache/pypoetry/artifacts",
    ".cache/pypoetry/cache",
    ".cache/yarn",
    ".cargo/registry/cache",
    ".composer/cache",
    ".npm/_cacache",
];
/// These are home folders too, besides those in `/home`.
const HOMES: [&str; 4] = ["", "root", "opt/app-root/src", "usr/local/share"];

/// All sizes are unpacked ones, and no byte is counted twice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum WasteKind {
    Removed,
    Cache,
    Duplicate,
}

impl fmt::Display for WasteKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Removed => "deleted or overwritten by a later layer",
            Self::Cache => "a package manager's cache",
            Self::Duplicate => "copies of other files",
        })
    }
}

/// Waste grouped by kind, layer and folder. Each value is the bytes and the node to report: the
/// file if it is alone and outside a cache, and otherwise the folder.
#[derive(Default)]
struct Places(FxHashMap<(WasteKind, usize, NodeId), (u64, NodeId)>);

impl Waste {
    pub fn of(tree: &FileTree<'_>) -> Self {
        let caches = cache_folders(tree);
        let mut is_cached = vec![false; tree.node_count()];
        for node in caches.iter().flat_map(|&cache| tree.node(cache).descendants()) {
            is_cached[node.id().index()] = true;
        }
        let (mut places, mut kept) = (Places::default(), Vec::new());
        for (file, is_present) in tree.stored_files() {
            let content = file.content().unwrap_or_default();
            if !is_present {
                places.add(WasteKind::Removed, file, None);
            } else if is_cached[file.id().index()] {
                let cache = file.ancestors().find(|it| caches.binary_search(&it.id()).is_ok());
                places.add(WasteKind::Cache, file, cache);
            } else if content.size >= MIN_DUPLICATE_BYTES {
                kept.push(((content.size, content.crc32), file.id()));
            }
        }
        // Nodes are numbered from the base upwards, so the first copy is the one to keep.
        kept.sort_unstable();
        for pair in kept.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            places.add(WasteKind::Duplicate, tree.node(pair[1].1), None);
        }
        places.into_waste(tree)
    }
}

/// Returns the package managers' cache folders, sorted, leaving out any that lies inside another.
fn cache_folders(tree: &FileTree<'_>) -> Vec<NodeId> {
    let users = tree.resolve("home").into_iter().flat_map(Node::children);
    let homes = HOMES.into_iter().filter_map(|home| tree.resolve(home)).chain(users);
    let at_home =
        homes.flat_map(|home| CACHES_AT_HOME.into_iter().filter_map(move |it| home.lookup(it)));
    let system = SYSTEM_CACHES.into_iter().filter_map(|path| tree.root().lookup(path));
    let mut all: Vec<_> = system.chain(at_home).filter(|it| it.is_folder()).map(Node::id).collect();
    all.sort_unstable();
    all.dedup();
    let is_inner = |&id: &NodeId| {
        tree.node(id)
            .ancestors()
            .any(|above| above.id() != id && all.binary_search(&above.id()).is_ok())
    };
    all.iter().copied().filter(|id| !is_inner(id)).collect()
}

impl Places {
    fn add(&mut self, kind: WasteKind, file: Node<'_>, cache: Option<Node<'_>>) {
        let folders = || std::iter::successors(file.parent(), |folder| folder.parent());
        let below = || folders().count().saturating_sub(PLACE_DEPTH + 1);
        let folder = cache.or_else(|| folders().nth(below())).unwrap_or(file).id();
        let size = file.content().unwrap_or_default().size;
        self.0
            .entry((kind, file.layer(), folder))
            .and_modify(|place| *place = (place.0.saturating_add(size), folder))
            .or_insert((size, cache.unwrap_or(file).id()));
    }

    fn into_waste(self, tree: &FileTree<'_>) -> Waste {
        let mut places: Vec<_> = self.0.into_iter().filter(|(_, (bytes, _))| *bytes > 0).collect();
        places.sort_unstable_by_key(|&(key, (bytes, _))| (Reverse(bytes), key));
        let sum = |wanted: Option<WasteKind>| {
            let chosen =
                places.iter().filter(|((kind, ..), _)| wanted.is_none_or(|it| it == *kind));
            chosen.map(|(_, (bytes, _))| *bytes).fold(0, u64::saturating_add)
        };
        let describe = |&((kind, layer, _), (bytes, node)): &((_, usize, _), _)| WastedPlace {
            path: tree.node(node).absolute_path(),
            kind,
            layer: layer.try_into().unwrap_or(u32::MAX),
            bytes,
        };
        Waste {
            bytes: sum(None),
            removed_bytes: sum(Some(WasteKind::Removed)),
            cache_bytes: sum(Some(WasteKind::Cache)),
            duplicate_bytes: sum(Some(WasteKind::Duplicate)),
            places: places.iter().take(MAX_PLACES).map(describe).collect(),
        }
    }
}
