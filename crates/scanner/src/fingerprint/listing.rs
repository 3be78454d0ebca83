//! The files of one release, which is all that learning needs.

use serde::{Deserialize, Serialize};

use super::Rulebook;
use crate::inventory::{Ecosystem, Release};

/// This qualifier keeps a vendored copy's listing apart from its release's own.
pub const VENDORED: &str = "vendored";

/// One release and the files that it installs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub release: Release,
    /// A path appears more than once where builds of the release differ.
    pub files: Vec<ListedFile>,
}

/// One file of a release. A symlink or a configuration file is listed by its path alone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedFile {
    /// The path is relative to the folder that the release is installed into.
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
    /// Leaves out the files that an installer regenerates for each install.
    pub fn new(rules: Rulebook, release: Release, mut files: Vec<ListedFile>) -> Self {
        files.retain(|file| !rules.is_written_at_install(release.ecosystem, &file.path));
        Self { release, files }
    }

    /// Adds `self` to the listings of its package, as one more build if the release is there, and
    /// says whether that changed them. The order in which releases are added does not matter.
    pub fn merge_into(mut self, listings: &mut Vec<Self>) -> bool {
        let known = listings.binary_search_by(|known| known.identity().cmp(&self.identity()));
        if let Ok(position) = known {
            let known = &listings[position];
            self.release.name = self.release.name.min(known.release.name.clone());
            self.release.source = known.release.source.clone().or(self.release.source);
            self.release.licenses = self.release.licenses.max(known.release.licenses.clone());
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
