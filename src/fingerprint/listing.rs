//! The files of one release, which is all that learning needs.

use serde::{Deserialize, Serialize};

use crate::inventory::{Ecosystem, Release, SourcePackage};

/// The qualifier that keeps a vendored copy's listing apart from its release's own.
pub const VENDORED: &str = "vendored";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub release: Release,
    pub source: Option<SourcePackage>,
    pub licenses: Vec<String>,
    /// A path stands more than once where builds of the release differ.
    pub files: Vec<ListedFile>,
}

/// A symlink or a configuration file is listed by its path alone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedFile {
    /// Relative to the folder that the release is installed into.
    pub path: String,
    pub size: Option<u64>,
    pub crc32: Option<u32>,
}

/// What all releases of a package have in common: the ecosystem and the normalised name.
pub type PackageKey = (Ecosystem, String);

pub fn package_key(release: &Release) -> PackageKey {
    (release.ecosystem, release.ecosystem.normalize(&release.name))
}

impl Listing {
    /// Leaves out what an installer writes anew for each install: bytecode, and scripts with the
    /// interpreter's path in them.
    pub fn new(release: Release, mut files: Vec<ListedFile>) -> Self {
        let is_script =
            |path: &str| release.ecosystem == Ecosystem::Pypi && path.starts_with("bin/");
        files.retain(|file| file.path.strip_suffix(".pyc").is_none() && !is_script(&file.path));
        Self { release, source: None, licenses: Vec::new(), files }
    }

    /// Adds `self` to the listings of its package, as one more build if the release is there, and
    /// says whether that changed them. The order in which releases are added does not matter.
    pub(super) fn merge_into(mut self, listings: &mut Vec<Self>) -> bool {
        let known = listings.binary_search_by(|known| known.identity().cmp(&self.identity()));
        if let Ok(position) = known {
            let known = &listings[position];
            self.release.name = self.release.name.min(known.release.name.clone());
            self.source = known.source.clone().or(self.source);
            self.licenses = self.licenses.max(known.licenses.clone());
            self.files.extend_from_slice(&known.files);
        }
        self.files.sort();
        self.files.dedup();
        match known {
            Ok(position) if listings[position] == self => return false,
            Ok(position) => listings[position] = self,
            Err(position) => listings.insert(position, self),
        }
        true
    }

    fn identity(&self) -> impl Ord {
        (&self.release.version, &self.release.vendor, &self.release.qualifiers)
    }
}
