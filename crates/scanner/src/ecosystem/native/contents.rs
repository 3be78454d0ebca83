//! Adds the packages that were found inside files, and merges duplicates.

use rustc_hash::FxHashMap;

use super::advisories::cpe;
use crate::ecosystem::python::reader::is_pyinstallers;
use crate::evidence::{DraftPackage, Search};
use crate::inventory::{Ecosystem, Evidence, Release, VersionRange};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Node, NodeId};

/// An install keeps its programs and libraries in these folders.
const PREFIX_FOLDERS: [&str; 5] = ["bin", "sbin", "lib", "lib64", "libexec"];
const MAX_VERSIONS_PER_NAME: usize = 16;

/// The package, folder or file within which one name means one package, unless versions differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Container {
    Package(usize),
    Place(NodeId),
}

/// A release, with the range of its versions if it has no version.
pub struct BoundedRelease {
    pub release: Release,
    pub range: Option<VersionRange>,
}

impl From<Release> for BoundedRelease {
    fn from(release: Release) -> Self {
        Self { release, range: None }
    }
}

/// Adds packages to a search, and remembers them so that each is listed once.
pub struct Contents<'w, 't> {
    pub search: &'w mut Search<'t>,
    budget: &'w Budget,
    positions: FxHashMap<(Container, Ecosystem, String), Vec<usize>>,
    /// PyInstaller copies the libraries that its runtime loads into the runtime's own folder.
    frozen_runtimes: FxHashMap<NodeId, usize>,
}

impl<'w, 't> Contents<'w, 't> {
    pub fn of(search: &'w mut Search<'t>, budget: &'w Budget) -> Self {
        // A runtime that a reader found is joined by the other files of its install.
        let runtimes = search.packages().enumerate().filter_map(|(position, package)| {
            let Release { ecosystem: ecosystem @ Ecosystem::Generic, name, .. } = &package.release
            else {
                return None;
            };
            Some(((Container::Place(package.root?), *ecosystem, name.clone()), vec![position]))
        });
        let frozen = search.packages().enumerate().filter_map(|(position, package)| {
            let is_runtime =
                package.release.ecosystem == Ecosystem::Generic && package.root.is_some();
            let folder =
                search.tree.node(*package.files.first().filter(|_| is_runtime)?).parent()?;
            (search.is_archive() || is_pyinstallers(folder)).then_some((folder.id(), position))
        });
        Self { positions: runtimes.collect(), frozen_runtimes: frozen.collect(), search, budget }
    }

    pub fn is_owned(&self, file: Node<'_>) -> bool {
        self.search.owner(file.id()).is_some()
    }

    /// Adds a package that consists of `files`. Its other files in the same install are merged in.
    pub fn add_files(
        &mut self,
        release: impl Into<BoundedRelease>,
        evidence: Evidence,
        files: &[Node<'_>],
    ) -> Result<(), Exceeded> {
        let folder = files[0].parent().unwrap_or(files[0]);
        let prefix = folder.parent().filter(|_| PREFIX_FOLDERS.contains(&folder.name()));
        let position =
            self.add_or_merge(release.into(), evidence, files[0], prefix.unwrap_or(folder))?;
        self.search.give(files.iter().map(|file| file.id()).collect(), position);
        Ok(())
    }

    /// Adds a package that is embedded in `file`.
    pub fn add_part(
        &mut self,
        release: impl Into<BoundedRelease>,
        evidence: Evidence,
        file: Node<'_>,
    ) -> Result<(), Exceeded> {
        self.add_or_merge(release.into(), evidence, file, file).map(drop)
    }

    fn add_or_merge(
        &mut self,
        BoundedRelease { release, range }: BoundedRelease,
        evidence: Evidence,
        file: Node<'_>,
        place: Node<'_>,
    ) -> Result<usize, Exceeded> {
        let parent = self.owning_package(file);
        if let Some(owner) = parent.filter(|&owner| self.is_same_package(owner, &release)) {
            return Ok(owner);
        }
        let container = parent.map_or(Container::Place(place.id()), Container::Package);
        let same_name = self
            .positions
            .entry((container, release.ecosystem, release.name.to_lowercase()))
            .or_default();
        let version_of = |position: usize| self.search.package(position).release.version.as_ref();
        let equal = same_name.iter().find(|&&known| version_of(known) == release.version.as_ref());
        let compatible = match same_name[..] {
            [only] if version_of(only).is_none() || release.version.is_none() => Some(only),
            _ => None,
        };
        if let Some(position) = equal.copied().or(compatible) {
            let known = self.search.package_mut(position);
            let is_declared = |evidence| evidence == Evidence::Declared;
            let are_equal = equal.is_some() && release.version.is_some() && known.root.is_none();
            if are_equal && is_declared(known.evidence) != is_declared(evidence) {
                known.evidence = Evidence::Verified;
            }
            if known.release.version.is_none() {
                known.release.version = release.version;
                known.version_range = known
                    .version_range
                    .take()
                    .zip(range)
                    .and_then(|(a, b)| a.hull(b, release.ecosystem));
                known.details.cpe = cpe_of(&known.release);
            }
            return Ok(position);
        }
        // The list is limited, because a file can name thousands of versions and each searches it.
        if same_name.len() < MAX_VERSIONS_PER_NAME {
            same_name.push(self.search.package_count());
        }
        let mut found = DraftPackage::new(release, evidence, file.location(), file.layer());
        found.version_range = range;
        let frozen_runtime = || self.frozen_runtimes.get(&file.parent()?.id()).copied();
        (found.parent, found.details.cpe) =
            (parent.or_else(frozen_runtime), cpe_of(&found.release));
        self.search.add(found, self.budget)
    }

    /// Returns the package that owns `file`. If the file itself lists several, the outermost wins.
    fn owning_package(&self, file: Node<'_>) -> Option<usize> {
        let search = &*self.search;
        let outer = |&inner: &usize| {
            search
                .package(inner)
                .parent
                .filter(|&it| search.package(it).location == search.package(inner).location)
        };
        std::iter::successors(self.search.owner(file.id()), outer)
            .take(search.package_count())
            .last()
    }

    /// Returns whether advisories treat the package at `position` and `release` as the same.
    fn is_same_package(&self, position: usize, release: &Release) -> bool {
        let own = &self.search.package(position).release;
        own.name == release.name && [release.ecosystem, Ecosystem::Bitnami].contains(&own.ecosystem)
    }
}

fn cpe_of(release: &Release) -> Option<String> {
    let is_native = release.ecosystem == Ecosystem::Generic;
    cpe(&release.name, release.version.as_deref()).filter(|_| is_native)
}
