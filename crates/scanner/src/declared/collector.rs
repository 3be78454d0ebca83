//! Collects the packages that readers declare, and lets readers look up other files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::claim::Claim;
use super::parsed::ParsedFile;
use super::path_list::PathList;
use super::replacement::{Install, layers_of};
use super::{Declaration, OwnedFile, limits};
use crate::inventory::{Location, Os, Problem};
use crate::layer::{Budget, Extracted, FileTree, Node, NodeId, split_path};

/// A file that a reader parsed, at its place in the image.
#[derive(Debug, Clone, Copy)]
pub struct MetadataFile<'t> {
    pub path: &'t str,
    pub node: Node<'t>,
    pub deleted: bool,
}

/// A declaration, with the data that decides whether it is kept and which package contains it.
#[derive(Debug)]
pub struct PendingDeclaration {
    pub package: Declaration,
    pub metadata: NodeId,
    /// Whoever owns this file contains the package. By default it is the metadata.
    pub anchor: NodeId,
    pub deleted: bool,
    /// If this is set, the package is dropped when a distribution, conda or Bitnami package
    /// contains it.
    pub unless_packaged: bool,
    /// The rank is the reader's position, then the depth of the metadata's path. A package can only
    /// contain those of a higher rank.
    pub rank: (u8, usize),
}

/// Gathers the declarations and problems of one image, within the image's limits.
#[derive(Debug)]
pub struct Collector<'t> {
    pub tree: &'t FileTree<'t>,
    /// There is one list for each reader, sorted by path.
    extracts: &'t [Vec<Extracted<'t>>],
    /// The key is the path prefix of a system's root, which is empty for the image's own.
    pub systems: BTreeMap<&'t str, Os>,
    pub entries: Vec<PendingDeclaration>,
    pub problems: Vec<Problem>,
    /// This counts the bytes that were decoded and resolved, because links can multiply them.
    work: u64,
    budget: &'t Budget,
    is_over_limits: bool,
    /// This maps the folder of a package database to the layers that wrote to it.
    database_layers: BTreeMap<Option<NodeId>, BTreeSet<usize>>,
    /// This is the position of the reader that is running.
    pub(super) reader: u8,
}

impl<'t> Collector<'t> {
    pub fn new(
        tree: &'t FileTree<'t>,
        extracts: &'t [Vec<Extracted<'t>>],
        budget: &'t Budget,
    ) -> Self {
        Self {
            tree,
            extracts,
            systems: BTreeMap::new(),
            entries: Vec::new(),
            problems: Vec::new(),
            work: 0,
            budget,
            is_over_limits: false,
            database_layers: BTreeMap::new(),
            reader: 0,
        }
    }

    /// Decodes a parsed file and reports its parse error, if it has one. Returns `None` once the
    /// image is over its limits.
    pub fn open(&mut self, extract: &'t Extracted<'t>) -> Option<(MetadataFile<'t>, ParsedFile)> {
        let Extracted { path, node, deleted, .. } = extract;
        if !self.check_limits(path) {
            return None;
        }
        let mut parsed = self.decode(extract)?;
        if let Some(cause) = parsed.error.take().filter(|_| !deleted) {
            self.report(path, cause);
        }
        Some((MetadataFile { path, node: *node, deleted: *deleted }, parsed))
    }

    /// Makes the inventory incomplete, because of the file at `path`.
    pub fn report(&mut self, path: &str, cause: impl Display) {
        self.problems.push(Problem { path: format!("/{path}"), cause: cause.to_string() });
    }

    /// Whether the last problem is about the file at `path`.
    pub fn has_reported(&self, path: &str) -> bool {
        self.problems.last().is_some_and(|it| it.path.strip_prefix('/') == Some(path))
    }

    /// Returns the distribution of the root at `prefix`, or else the image's.
    pub fn system(&self, prefix: &str) -> Option<&Os> {
        self.systems.get(prefix).or_else(|| self.systems.get(""))
    }

    /// Returns the parsed file at `path`, even a deleted one, and the layer that added it.
    pub fn companion(&mut self, path: &str) -> Option<(ParsedFile, usize)> {
        let extract = self.extract_at(path);
        let extract = extract.or_else(|| self.extract_at(&self.tree.resolve(path)?.path()))?;
        Some((self.decode(extract)?, extract.node.layer()))
    }

    /// If `link` is a symlink, returns what was extracted from its target.
    pub fn link_target(&self, link: &Extracted<'_>) -> Option<&'t Extracted<'t>> {
        link.node.link_target()?;
        self.extract_at(&link.node.follow()?.path())
    }

    /// Returns the listed paths that exist in the image as files or symlinks.
    pub fn listed(&mut self, base: Node<'t>, listing: &PathList) -> Vec<OwnedFile> {
        let mut files = Vec::new();
        let (mut last_folder, mut folder_node) = (String::new(), Some(base));
        listing.for_each(|path, recorded_size, editable| {
            // Resolving a path costs its full length, however briefly it was stored.
            if !self.can_spend(path.len() + size_of::<OwnedFile>()) {
                return;
            }
            let (folder, name) = split_path(path.trim_start_matches('/'));
            if folder != last_folder {
                folder.clone_into(&mut last_folder);
                folder_node = base.resolve(folder);
            }
            let node = folder_node.and_then(|folder| folder.child(name));
            // A listed folder may have become a link to one, as `/lib` has.
            let is_folder = |node: Node<'_>| node.follow().is_some_and(Node::is_folder);
            if let Some(node) = node.filter(|&node| !is_folder(node)) {
                files.push(OwnedFile { node: node.id(), recorded_size, editable });
            }
        });
        self.charge_for_files(files)
    }

    /// Returns the files and symlinks at or below `top`, skipping entries called `except`.
    pub fn below(&mut self, top: Node<'t>, except: Option<&str>) -> Vec<OwnedFile> {
        let (mut files, mut pending) = (Vec::new(), vec![top]);
        while let Some(node) = pending.pop().filter(|_| self.can_spend(size_of::<OwnedFile>())) {
            if node.is_folder() {
                pending.extend(node.children().rev().filter(|child| Some(child.name()) != except));
            } else {
                files.push(OwnedFile { node: node.id(), recorded_size: None, editable: false });
            }
        }
        self.charge_for_files(files)
    }

    /// Adds a package that has no files of its own.
    pub fn add(&mut self, file: &MetadataFile<'_>, claim: Claim) -> &mut PendingDeclaration {
        let location = location(file.path, claim.member.as_deref());
        let texts = location.as_str().len() + claim.details.bytes();
        self.charge(limits::PACKAGE_MEMORY + 2 * texts);
        self.entries.push_mut(PendingDeclaration {
            package: Declaration {
                release: claim.release,
                details: claim.details,
                location,
                layer: file.node.layer(),
                root: None,
                files: Vec::new(),
                replaced: Vec::new(),
                parent: None,
                vendored: false,
                recorded_version: None,
                stale_version: None,
            },
            metadata: file.node.id(),
            anchor: file.node.id(),
            deleted: file.deleted,
            unless_packaged: false,
            rank: (self.reader, file.path.matches('/').count()),
        })
    }

    /// Adds the packages that are inside `file`. The first of them owns the file.
    pub fn add_contents(&mut self, file: &MetadataFile<'_>, claims: Vec<Claim>) {
        if file.deleted {
            return;
        }
        let first = self.entries.len();
        let mut own =
            vec![OwnedFile { node: file.node.id(), recorded_size: None, editable: false }];
        for claim in claims {
            let parent = claim.within.map(|outer| first + outer);
            let package = &mut self.add(file, claim).package;
            (package.parent, package.files) = (parent, std::mem::take(&mut own));
        }
    }

    /// Adds a package that is installed into `root`.
    pub fn install(
        &mut self,
        file: &MetadataFile<'_>,
        claim: Claim,
        root: Node<'t>,
        mut files: Vec<OwnedFile>,
    ) -> &mut PendingDeclaration {
        // If a file is listed twice, the entry that calls it editable wins.
        files.sort_by_key(|file| (file.node, !file.editable));
        files.dedup_by_key(|file| file.node);
        let entry = self.add(file, claim);
        entry.package.root = Some(root.id());
        entry.package.files = files;
        entry
    }

    /// Adds a package that has no metadata and owns everything in `folder`.
    pub fn install_folder(&mut self, folder: Node<'t>, claim: Claim) {
        let path = folder.path();
        if self.check_limits(&path) {
            let files = self.below(folder, None);
            let layers = files.iter().map(|file| self.tree.node(file.node).layer());
            let layer = layers.min().unwrap_or(folder.layer());
            let file = MetadataFile { path: &path, node: folder, deleted: false };
            self.install(&file, claim, folder, files).package.layer = layer;
        }
    }

    /// Adds a package of the distribution whose root is at `prefix`. Every install rewrites the
    /// database, so the package's layer is inferred from its files. `list_layer` is the layer of
    /// the package's own file list, if it has one beside the database.
    pub fn install_in_system(
        &mut self,
        file: &MetadataFile<'_>,
        prefix: &str,
        mut claim: Claim,
        list_layer: Option<usize>,
    ) {
        let Some(root) = self.tree.resolve(prefix) else { return };
        let os = self.system(prefix);
        claim.release.vendor = os.map(vendor).or(claim.release.vendor);
        let distro = os.map(|os| os.to_string().replace(' ', "-"));
        let mut files = self.listed(root, &claim.files);
        let fixed = files.iter().filter(|file| !file.editable);
        let mut layers: Vec<_> = fixed.map(|file| self.tree.node(file.node).layer()).collect();
        layers.sort_unstable();
        let recorded = list_layer.unwrap_or(file.node.layer());
        // The median is misled neither by a file that an upgrade kept nor by one edited since.
        let usual_layer = layers.get(layers.len() / 2).copied().unwrap_or(recorded);
        let layer = usual_layer.min(recorded);

        let folder = self.database_layers.entry(file.node.parent().map(Node::id));
        let database_layers = folder.or_insert_with(|| layers_of(file.node));
        let install = Install { usual_layer, list_layer, database_layers };
        let was_replaced =
            |it: &OwnedFile| !it.editable && install.was_replaced(self.tree.node(it.node));
        let mut replaced: Vec<_> =
            files.extract_if(.., |it| was_replaced(it)).map(|it| it.node).collect();
        replaced.sort_unstable();

        let claim = claim.qualified("distro", distro.as_deref());
        let package = &mut self.install(file, claim, root, files).package;
        (package.layer, package.replaced) = (layer, replaced);
    }

    /// Returns whether the image is within its limits, and reports the first file that is not.
    fn check_limits(&mut self, path: &str) -> bool {
        if self.is_over_limits {
            return false;
        }
        if self.entries.len() > limits::MAX_PACKAGES || !self.can_spend(0) {
            self.is_over_limits = true;
            let cause = format!(
                "the image is over the limit of {} packages or {} MiB of metadata; \
                 this file and later ones were not read",
                limits::MAX_PACKAGES,
                limits::MAX_IMAGE_BYTES >> 20
            );
            self.report(path, cause);
            return false;
        }
        true
    }

    fn charge_for_files(&mut self, mut files: Vec<OwnedFile>) -> Vec<OwnedFile> {
        files.shrink_to_fit();
        // The draft lists the files again by their ids, so those are charged too.
        self.charge(files.len() * (size_of::<OwnedFile>() + 2 * size_of::<NodeId>()));
        files
    }

    /// If the budget refuses, it remembers that, and reading ends after the current file.
    fn charge(&mut self, bytes: usize) {
        self.is_over_limits |= self.budget.charge(bytes).is_err();
    }

    fn extract_at(&self, path: &str) -> Option<&'t Extracted<'t>> {
        self.extracts.iter().find_map(|files| {
            files.get(files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?)
        })
    }

    fn decode(&mut self, extract: &Extracted<'_>) -> Option<ParsedFile> {
        self.can_spend(extract.bytes.len()).then(|| ParsedFile::decode(extract.bytes))?
    }

    /// Counts `bytes` of work towards the image's limit, and returns whether that still holds.
    pub fn can_spend(&mut self, bytes: usize) -> bool {
        self.work += bytes as u64;
        self.work <= limits::MAX_IMAGE_BYTES && !self.is_over_limits
    }
}

/// Locates a file, or an archive inside it.
pub fn location(path: &str, member: Option<&str>) -> Location {
    let file = Location::new(path);
    member.map(|member| file.member(member)).unwrap_or(file)
}

/// Returns the namespace of a distribution's package URLs.
fn vendor(os: &Os) -> String {
    match os.id.as_str() {
        "rhel" => "redhat",
        "sles" | "sles_sap" | "sled" => "suse",
        id if id.starts_with("opensuse") => "opensuse",
        id => id,
    }
    .to_owned()
}
