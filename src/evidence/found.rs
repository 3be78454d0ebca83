//! A package on its way into the inventory, while it still knows its files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::verdict::{Verdict, judge};
use crate::declared::Declaration;
use crate::fingerprint::{BYTECODE_FOLDER, Recognition, bundled_library};
use crate::inventory::{Ecosystem, Evidence, Os, Release, SourcePackage};
use crate::layer::{FileTree, Node, NodeId};

const CLOSEST_VERSIONS: usize = 3;
const NAMED_MODIFIED_FILES: usize = 5;

pub struct Found {
    pub release: Release,
    pub source: Option<SourcePackage>,
    pub licenses: Vec<String>,
    pub evidence: Evidence,
    pub location: String,
    pub layer: usize,
    pub root: Option<NodeId>,
    pub files: Vec<NodeId>,
    /// A position among all that were found.
    pub parent: Option<usize>,
    pub claimed_version: Option<String>,
    pub closest_versions: Vec<String>,
    pub modified_files: Vec<String>,
}

impl Found {
    fn new(release: Release, evidence: Evidence, location: String, layer: usize) -> Self {
        Self {
            release,
            source: None,
            licenses: Vec::new(),
            evidence,
            location,
            layer,
            root: None,
            files: Vec::new(),
            parent: None,
            claimed_version: None,
            closest_versions: Vec::new(),
            modified_files: Vec::new(),
        }
    }

    pub fn declared(
        package: Declaration,
        recognition: Option<&Recognition>,
        is_copy: bool,
        os: Option<&Os>,
        tree: &FileTree<'_>,
    ) -> Self {
        let verdict = judge(&package, recognition, is_copy, tree);
        let recognised = recognition.iter().flat_map(|recognition| &recognition.best().files);
        let mut found = Self {
            source: package.source,
            licenses: package.licenses,
            root: package.root,
            files: package.files.iter().map(|file| file.node).chain(recognised.copied()).collect(),
            parent: package.parent,
            ..Self::new(package.release, verdict.evidence(), package.location, package.layer)
        };
        match verdict {
            Verdict::Verified | Verdict::Declared => {}
            Verdict::Modified(mut files) => {
                files.sort_unstable();
                files.dedup();
                let named = files.into_iter().take(NAMED_MODIFIED_FILES);
                found.modified_files = named.map(|id| absolute(tree.node(id))).collect();
            }
            Verdict::Overwrote => found.claimed_version = package.stale_version,
            Verdict::Relabelled => {
                found.claimed_version =
                    std::mem::replace(&mut found.release.version, package.recorded_version);
            }
            Verdict::Conflict(recognition) => {
                let actual = recognition.best();
                found.claimed_version = found.release.version.take();
                found.release.version.clone_from(&actual.release.version);
                found.release.qualifiers.remove("upstream");
                found.release.qualifiers.extend(actual.release.qualifiers.clone());
                found.source.clone_from(&actual.source);
                found.forget_unsettled_version(recognition, os);
            }
        }
        found
    }

    pub fn fingerprinted(recognition: &Recognition, os: Option<&Os>, tree: &FileTree<'_>) -> Self {
        let best = recognition.best();
        let files = || best.files.iter().map(|&id| tree.node(id));
        let root = tree.node(recognition.root);
        let home = if best.release.ecosystem.is_os() {
            largest_file(files())
        } else {
            main_folder(files(), root)
        };
        let layer = files().map(Node::layer).min().unwrap_or_default();
        let mut found = Self {
            source: best.source.clone(),
            licenses: best.licenses.clone(),
            root: Some(recognition.root),
            files: best.files.iter().chain(&recognition.strangers).copied().collect(),
            ..Self::new(
                best.release.clone(),
                Evidence::Fingerprint,
                absolute(home.unwrap_or(root)),
                layer,
            )
        };
        found.forget_unsettled_version(recognition, os);
        found
    }

    fn forget_unsettled_version(&mut self, recognition: &Recognition, os: Option<&Os>) {
        if recognition.is_settled {
            return;
        }
        self.release.version = None;
        self.release.qualifiers.clear();
        if let Some(distro) =
            os.filter(|os| self.release.vendor.as_ref() == Some(&os.id)).and_then(Os::distro)
        {
            self.release.qualifiers.insert("distro".to_owned(), distro);
        }
        if let Some(source) = &mut self.source {
            source.version = None;
        }
        for version in recognition.fits.iter().filter_map(|fit| fit.release.version.as_ref()) {
            if self.closest_versions.len() < CLOSEST_VERSIONS
                && !self.closest_versions.contains(version)
            {
                self.closest_versions.push(version.clone());
            }
        }
    }

    /// The native libraries in a wheel's `.libs` folder. A file's name gives no release.
    pub fn bundled_libraries(&self, position: usize, tree: &FileTree<'_>) -> Vec<Self> {
        if self.release.ecosystem != Ecosystem::Pypi {
            return Vec::new();
        }
        let evidence =
            if self.evidence == Evidence::Fingerprint { self.evidence } else { Evidence::Declared };
        let libraries: BTreeMap<_, _> = (self.files.iter().map(|&id| tree.node(id)))
            .filter_map(|node| {
                Some((node.id(), bundled_library(node.parent()?.name(), node.name())?))
            })
            .collect();
        let library = |(id, name): (NodeId, &str)| {
            let (node, release) = (tree.node(id), Release::new(Ecosystem::Generic, name, None));
            Self {
                parent: Some(position),
                ..Self::new(release, evidence, absolute(node), node.layer())
            }
        };
        libraries.into_iter().map(library).collect()
    }
}

pub fn absolute(node: Node<'_>) -> String {
    format!("/{}", node.path())
}

fn largest_file<'t>(files: impl Iterator<Item = Node<'t>>) -> Option<Node<'t>> {
    files.min_by_key(|node| Reverse(node.content().map(|content| content.size)))
}

/// Of the entry of `root` with the most of `files`, the deepest folder or file that has them all.
fn main_folder<'t>(files: impl Iterator<Item = Node<'t>>, root: Node<'t>) -> Option<Node<'t>> {
    let mut entries = BTreeMap::<&str, (usize, Vec<Node<'t>>)>::new();
    for file in files {
        let mut path: Vec<_> = file.ancestors().take_while(|node| node.id() != root.id()).collect();
        path.reverse();
        let (count, shared) =
            entries.entry(path.first()?.name()).or_insert_with(|| (0, path.clone()));
        *count += 1;
        shared.truncate(shared.iter().zip(&path).take_while(|(a, b)| a.id() == b.id()).count());
    }
    let is_aside = |name: &str| name == BYTECODE_FOLDER || name.ends_with("-info");
    let (_, (_, shared)) =
        entries.into_iter().min_by_key(|&(name, (count, _))| (is_aside(name), Reverse(count)))?;
    // A package of one file in a folder of its own is known by the folder.
    shared.iter().rev().find(|node| node.is_folder()).or(shared.last()).copied()
}
