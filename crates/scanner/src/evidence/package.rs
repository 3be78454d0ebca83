//! A package of a draft inventory, which is still linked to its files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::judgement::{Judgement, is_a_patch, judge};
use crate::declared::Declaration;
use crate::fingerprint::{Recognition, Rulebook, builds_unlike_record};
use crate::inventory::{Details, Evidence, Location, Os, Release, VersionRange};
use crate::layer::{FileTree, Node, NodeId};

const MAX_CLOSEST_VERSIONS: usize = 3;
const MAX_MODIFIED_FILES: usize = 5;

#[derive(Clone)]
pub struct DraftPackage {
    pub release: Release,
    pub details: Details,
    pub evidence: Evidence,
    pub location: Location,
    pub layer: usize,
    pub root: Option<NodeId>,
    pub files: Vec<NodeId>,
    /// This is the position in the draft of the package that contains this one.
    pub parent: Option<usize>,
    /// These are the positions in the draft of the package's dependencies.
    pub depends_on: Vec<usize>,
    /// The range is published only if the release has no version by then.
    pub version_range: Option<VersionRange>,
    pub claimed_version: Option<String>,
    pub closest_versions: Vec<String>,
    pub modified_files: Vec<String>,
    pub is_patched: bool,
}

impl DraftPackage {
    pub fn new(release: Release, evidence: Evidence, location: Location, layer: usize) -> Self {
        Self {
            release,
            details: Details::default(),
            evidence,
            location,
            layer,
            root: None,
            files: Vec::new(),
            parent: None,
            depends_on: Vec::new(),
            version_range: None,
            claimed_version: None,
            closest_versions: Vec::new(),
            modified_files: Vec::new(),
            is_patched: false,
        }
    }

    pub(super) fn declared(
        rules: Rulebook,
        tree: &FileTree<'_>,
        package: Declaration,
        recognition: Option<&Recognition>,
        is_copy: bool,
        os: Option<&Os>,
    ) -> Self {
        let own_rules = rules.of(package.release.ecosystem);
        let stated = (!is_copy).then(|| own_rules.contradicting_version(&package, tree)).flatten();
        let (judgement, mut modified) =
            judge(rules, tree, &package, recognition, is_copy, stated.is_some());
        match judgement {
            Judgement::Modified => {}
            Judgement::Verified | Judgement::Declared
                if !is_copy && !package.release.ecosystem.is_os() =>
            {
                modified = builds_unlike_record(rules, &package, tree);
            }
            _ => modified.clear(),
        }
        let modified: Vec<_> = modified.into_iter().sorted().dedup().collect();
        let is_patched = judgement == Judgement::Modified
            && is_a_patch(rules, tree, &package, recognition, &modified);
        let modified = modified.into_iter().take(MAX_MODIFIED_FILES);
        let recognised = recognition.iter().flat_map(|recognition| &recognition.best().files);
        let recognised = recognised.filter(|file| package.replaced.binary_search(file).is_err());
        let mut draft = Self {
            details: package.details,
            modified_files: modified.map(|id| tree.node(id).absolute_path()).collect(),
            is_patched,
            root: package.root,
            files: package.files.iter().map(|file| file.node).chain(recognised.copied()).collect(),
            parent: package.parent,
            ..Self::new(package.release, Evidence::Conflict, package.location, package.layer)
        };
        match (judgement, recognition) {
            (Judgement::Verified, _) => draft.evidence = Evidence::Verified,
            (Judgement::Declared, _) | (Judgement::Disproved, None) => {
                draft.evidence = Evidence::Declared;
            }
            (Judgement::Modified, _) => {
                draft.evidence = Evidence::Modified;
                let doubtful = recognition.filter(|_| !is_patched);
                draft.closest_versions = doubtful.map(closest_versions).unwrap_or_default();
            }
            (Judgement::Overwrote, _) => draft.claimed_version = package.stale_version,
            (Judgement::Relabelled, _) => {
                draft.claimed_version =
                    std::mem::replace(&mut draft.release.version, package.recorded_version);
            }
            (Judgement::Restated, _) => {
                draft.claimed_version = std::mem::replace(&mut draft.release.version, stated);
            }
            (Judgement::Disproved, Some(recognition)) => {
                let actual = &recognition.best().release;
                draft.claimed_version =
                    std::mem::replace(&mut draft.release.version, actual.version.clone());
                draft.release.qualifiers.remove("upstream");
                draft.release.qualifiers.extend(actual.qualifiers.clone());
                draft.release.source.clone_from(&actual.source);
                draft.forget_unsettled_version(rules, tree, recognition, os);
                if draft.release.version.is_none() && stated.is_some() {
                    (draft.release.version, draft.closest_versions) = (stated, Vec::new());
                }
            }
        }
        draft
    }

    pub(super) fn fingerprinted(
        rules: Rulebook,
        tree: &FileTree<'_>,
        recognition: &Recognition,
        os: Option<&Os>,
    ) -> Self {
        let best = recognition.best();
        let files = || best.files.iter().map(|&id| tree.node(id));
        let root = tree.node(recognition.root);
        let home = if best.release.ecosystem.is_os() {
            largest_file(files())
        } else {
            main_folder(rules, files(), root)
        };
        let layer = files().map(Node::layer).min().unwrap_or_default();
        // Without a database, only the files in a system package's own layer are surely its own.
        let is_own =
            |&file: &NodeId| !best.release.ecosystem.is_os() || tree.node(file).layer() == layer;
        let mut draft = Self {
            root: Some(recognition.root),
            files: best
                .files
                .iter()
                .chain(&recognition.extra_files)
                .copied()
                .filter(is_own)
                .collect(),
            ..Self::new(
                best.release.clone(),
                Evidence::Fingerprint,
                home.unwrap_or(root).location(),
                layer,
            )
        };
        draft.forget_unsettled_version(rules, tree, recognition, os);
        draft
    }

    fn forget_unsettled_version(
        &mut self,
        rules: Rulebook,
        tree: &FileTree<'_>,
        recognition: &Recognition,
        os: Option<&Os>,
    ) {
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
        if let Some(source) = &mut self.release.source {
            source.version = None;
        }
        self.closest_versions = closest_versions(recognition);
        self.version_range = recognition.range(rules, tree);
    }
}

fn closest_versions(recognition: &Recognition) -> Vec<String> {
    let versions = recognition.fits.iter().filter_map(|fit| fit.release.version.clone());
    versions.unique().take(MAX_CLOSEST_VERSIONS).collect()
}

fn largest_file<'t>(files: impl Iterator<Item = Node<'t>>) -> Option<Node<'t>> {
    files.min_by_key(|node| Reverse(node.content().map(|content| content.size)))
}

/// Picks the child of `root` that holds the most of `files`, and returns the deepest folder in it
/// that holds all of those. If the child is a file, returns that.
fn main_folder<'t>(
    rules: Rulebook,
    files: impl Iterator<Item = Node<'t>>,
    root: Node<'t>,
) -> Option<Node<'t>> {
    let mut entries = BTreeMap::<&str, (usize, Vec<Node<'t>>)>::new();
    for file in files {
        let mut path: Vec<_> = file.ancestors().take_while(|node| node.id() != root.id()).collect();
        path.reverse();
        let (count, shared) =
            entries.entry(path.first()?.name()).or_insert_with(|| (0, path.clone()));
        *count += 1;
        shared.truncate(shared.iter().zip(&path).take_while(|(a, b)| a.id() == b.id()).count());
    }
    let is_aside = |name: &str| rules.is_bytecode_folder(name) || name.ends_with("-info");
    let (_, (_, shared)) =
        entries.into_iter().min_by_key(|&(name, (count, _))| (is_aside(name), Reverse(count)))?;
    // A package of one file in a folder of its own is known by the folder.
    shared.iter().rev().find(|node| node.is_folder()).or(shared.last()).copied()
}
