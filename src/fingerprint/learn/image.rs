//! Listings from an image whose metadata is intact.

use crate::declared::{Declaration, Declarations};
use crate::fingerprint::listing::{ListedFile, Listing, VENDORED};
use crate::fingerprint::record::files_unlike_record;
use crate::inventory::{Ecosystem, Release};
use crate::layer::{FileTree, Node};

/// The others put a package in one file, or in a folder named for its version.
const LEARNED: [Ecosystem; 5] =
    [Ecosystem::Pypi, Ecosystem::Npm, Ecosystem::Deb, Ecosystem::Apk, Ecosystem::Rpm];
/// Files in a `dist-info` folder that say who installed it and where, and not what it is.
const INSTALLER_FILES: [&str; 5] =
    ["INSTALLER", "RECORD", "REQUESTED", "direct_url.json", "uv_cache.json"];

#[derive(Debug, Default)]
pub struct Harvest {
    pub listings: Vec<Listing>,
    /// Releases whose files differ from their own record, and so would teach something false.
    pub modified: Vec<Release>,
}

impl Harvest {
    pub fn of(tree: &FileTree<'_>, declared: &Declarations) -> Self {
        let mut harvest = Self::default();
        for package in declared.packages.iter().filter(|package| teaches(package, declared)) {
            let Some(root) = package.root else { continue };
            if package.vendored || is_intact(package, tree) {
                harvest.listings.extend(listing(package, tree, tree.node(root)));
            } else {
                harvest.modified.push(package.release.clone());
            }
        }
        harvest
    }
}

fn teaches(package: &Declaration, declared: &Declarations) -> bool {
    let Release { ecosystem, version, .. } = &package.release;
    // What a distribution ships is learned as the distribution's own package.
    let is_in_os =
        package.parent.is_some_and(|parent| declared.packages[parent].release.ecosystem.is_os());
    LEARNED.contains(ecosystem) && version.is_some() && !is_in_os
}

fn is_intact(package: &Declaration, tree: &FileTree<'_>) -> bool {
    package.recorded_version.is_none()
        && package.stale_version.is_none()
        && files_unlike_record(package, tree).is_empty()
}

fn listing(package: &Declaration, tree: &FileTree<'_>, root: Node<'_>) -> Option<Listing> {
    let files = package.files.iter().filter_map(|file| {
        let node = tree.node(file.node);
        let is_installers =
            INSTALLER_FILES.contains(&node.name()) && node.parent()?.name().ends_with(".dist-info");
        if is_installers || node.ancestors().all(|folder| folder.id() != root.id()) {
            return None;
        }
        let content = node.content().filter(|_| !file.editable);
        let (size, crc32) = content.map(|content| (content.size, content.crc32)).unzip();
        Some(ListedFile { path: node.path_below(root), size, crc32 })
    });
    let mut listing = Listing::new(package.release.clone(), files.collect());
    if package.vendored {
        listing.release.qualifiers.insert(VENDORED.to_owned(), true.to_string());
    }
    // npm can install a package under an alias, which is not where it will be found elsewhere.
    let is_aliased = package.release.ecosystem == Ecosystem::Npm
        && !listing.files.first()?.path.starts_with(&format!("{}/", package.release.name));
    let (source, licenses) = (package.source.clone(), package.licenses.clone());
    (!listing.files.is_empty() && !is_aliased).then_some(Listing { source, licenses, ..listing })
}
