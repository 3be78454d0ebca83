//! Listings from an image whose metadata is intact.

use crate::declared::{Declaration, Declarations};
use crate::fingerprint::listing::{ListedFile, Listing, VENDORED};
use crate::fingerprint::strings::Build;
use crate::fingerprint::{Rulebook, files_unlike_record};
use crate::inventory::Release;
use crate::layer::{FileTree, Node};

/// What a model can learn from one trusted image.
#[derive(Debug, Default)]
pub struct TrainingSet {
    pub listings: Vec<Listing>,
    pub builds: Vec<Build>,
    /// These releases are not learned, because their files differ from their own record.
    pub modified: Vec<Release>,
}

impl TrainingSet {
    pub fn of(rules: Rulebook, tree: &FileTree<'_>, declared: &Declarations) -> Self {
        let mut training_set = Self::default();
        for package in declared.packages.iter().filter(|package| teaches(rules, package, declared))
        {
            let Some(root) = package.root else { continue };
            if package.vendored || is_intact(rules, package, tree) {
                training_set.listings.extend(listing(rules, package, tree, tree.node(root)));
            } else {
                training_set.modified.push(package.release.clone());
            }
        }
        training_set
    }
}

fn teaches(rules: Rulebook, package: &Declaration, declared: &Declarations) -> bool {
    let Release { ecosystem, version, .. } = &package.release;
    // What a distribution ships is learned as the distribution's own package.
    let is_in_os =
        package.parent.is_some_and(|parent| declared.packages[parent].release.ecosystem.is_os());
    rules.learns(*ecosystem) && version.is_some() && !is_in_os
}

fn is_intact(rules: Rulebook, package: &Declaration, tree: &FileTree<'_>) -> bool {
    package.recorded_version.is_none()
        && package.stale_version.is_none()
        && files_unlike_record(rules, package, tree).is_empty()
}

fn listing(
    rules: Rulebook,
    package: &Declaration,
    tree: &FileTree<'_>,
    root: Node<'_>,
) -> Option<Listing> {
    let files = package.files.iter().filter_map(|file| {
        let node = tree.node(file.node);
        if !node.is_within(root.id()) {
            return None;
        }
        let content = node.content().filter(|_| !file.editable);
        let (size, crc32) = content.map(|content| (content.size, content.crc32)).unzip();
        Some(ListedFile { path: node.path_below(root), size, crc32 })
    });
    let mut listing = Listing::new(rules, package.release.clone(), files.collect());
    if package.vendored {
        listing.release.qualifiers.insert(VENDORED.to_owned(), true.to_string());
    }
    // An alias is not where the package will be found elsewhere.
    let is_aliased = rules.of(package.release.ecosystem).alias(package, root).is_some();
    (!listing.files.is_empty() && !is_aliased).then_some(listing)
}
