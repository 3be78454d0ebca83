//! The path tokens that submodels read.
//!
//! A real layer mixes hundreds of packages, and tokens summed over all of it drown each other.
//! So a token is a file's name with its folder's, and carries how deep below the install root
//! it lies. Wherever it is found, it then says which folder that root must be.

use serde::{Deserialize, Serialize};

use super::Rulebook;
use crate::layer::{FileTree, NodeId};

/// A feature that a submodel counts: the hash of a file's and its folder's names, or of a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Token {
    pub hash: u64,
    /// The depth is 1 for a file in the install root itself. It may also be [`Token::ANYWHERE`].
    pub depth: u8,
}

/// One occurrence of a token's hash, with the place where it was found.
#[derive(Debug, Clone, Copy)]
pub struct Sighting<Place> {
    pub hash: u64,
    pub place: Place,
    pub count: u16,
}

impl Token {
    /// A token of this depth counts for the image as a whole.
    pub const ANYWHERE: u8 = 0;

    /// Returns the token of a path below an install root. If `relocatable` is false, the root is
    /// always the image's.
    pub fn of_path(rules: Rulebook, path: &str, relocatable: bool) -> Self {
        let mut names = path.rsplit('/').map(|name| name_hash(rules, name));
        let hash = pair(names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let depth = u8::try_from(path.split('/').count()).ok().filter(|_| relocatable);
        Self { hash, depth: depth.unwrap_or(Self::ANYWHERE) }
    }
}

/// Returns two tokens for every file, each with the file's folder. One includes the folder's name,
/// and the other does not, in case the folder is itself the install root.
pub fn sightings<'t>(
    rules: Rulebook,
    tree: &'t FileTree<'_>,
) -> impl Iterator<Item = Sighting<NodeId>> + 't {
    let folders = tree.root().descendants().filter(|node| node.is_folder());
    std::iter::once(tree.root()).chain(folders).flat_map(move |folder| {
        let home =
            folder.parent().filter(|_| rules.is_bytecode_folder(folder.name())).unwrap_or(folder);
        let folder_hash = name_hash(rules, home.name());
        let files = folder.children().filter(|node| !node.is_folder());
        files.flat_map(move |file| {
            let name = name_hash(rules, file.name());
            [pair(name, folder_hash), pair(name, 0)].map(|hash| Sighting {
                hash,
                place: home.id(),
                count: 1,
            })
        })
    })
}

fn name_hash(rules: Rulebook, name: &str) -> u32 {
    crc32fast::hash(rules.canonical_name(name).as_bytes())
}

fn pair(name: u32, folder: u32) -> u64 {
    u64::from(folder) << 32 | u64::from(name)
}
