//! How well the files at an install root agree with one learned release.

use std::cmp::Reverse;

use crate::inventory::{Os, Release};
use crate::layer::NodeId;

/// This many of a package's paths do not come together by chance, even if most are pruned.
const TELLING_PATHS: usize = 6;

/// The release's files of one tier, and how many of them are present.
#[derive(Debug, Clone, Copy, Default)]
pub struct Presence {
    pub listed: usize,
    pub present: usize,
}

#[derive(Debug, Clone)]
pub struct Fit {
    pub release: Release,
    /// Learned from a copy inside another package, which may be rewritten or partial.
    pub is_vendored: bool,
    /// What was found under the release's paths, with bytecode.
    pub files: Vec<NodeId>,
    /// The files whose contents contradict it.
    pub differing: Vec<NodeId>,
    /// The size of the file that declares the release.
    pub manifest_size: Option<u64>,
    pub tally: Tally,
}

/// Counts of files. Metadata is in none but its own.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    /// By [`Role::tier`](crate::fingerprint::Role).
    pub tiers: [Presence; 3],
    /// Listed with a size or a checksum.
    pub described: usize,
    /// With the learned contents.
    pub confirmed: usize,
    /// Confirmed, essential and not empty, so that they are no coincidence.
    pub distinctive: usize,
    /// Confirmed programs and libraries.
    pub programs: usize,
    /// Bytecode of a source of the learned size, which many a changed source keeps.
    pub same_size: usize,
    /// Bytecode that says nothing of its source.
    pub unknown_bytecode: usize,
    /// Native code that is none of the learned builds.
    pub other_builds: usize,
    /// Present under the very name that was learned, not only the canonical one.
    pub same_name: usize,
    pub confirmed_metadata: usize,
    pub confirmed_changelogs: usize,
    pub missing_changelogs: usize,
    pub present_readmes: usize,
    /// Agree with the release and spell out its version.
    pub stating_version: usize,
    /// The sizes of the essential files that are present, as learned and as found.
    pub learned_bytes: u64,
    pub found_bytes: u64,
}

impl Tally {
    /// With the learned contents, or compiled from a source of the learned size.
    pub fn agreeing(&self) -> usize {
        self.confirmed + self.same_size
    }

    /// Whether a third of the essential files that are present agree, empty ones aside.
    pub(super) fn contents_agree(&self) -> bool {
        let agreeing = self.distinctive + self.same_size;
        agreeing > 0 && 3 * agreeing >= self.essential().present
    }

    pub(super) fn has_telling_paths(&self) -> bool {
        self.essential().present >= TELLING_PATHS
    }

    /// Present, and neither confirmed nor differing.
    pub fn unconfirmed(&self) -> usize {
        self.same_size + self.unknown_bytecode + self.other_builds
    }

    /// The files that the release cannot do without.
    pub fn essential(&self) -> Presence {
        self.tiers.into_iter().find(|tier| tier.listed > 0).unwrap_or_default()
    }
}

impl Fit {
    /// Whether something confirms the release, and nothing contradicts it.
    pub fn agrees(&self) -> bool {
        self.differing.is_empty()
            && (self.tally.agreeing() > 0 || (self.tally.described == 0 && self.is_whole()))
    }

    /// Whether every essential file is there, and none contradicts the release.
    pub(super) fn is_whole(&self) -> bool {
        let essential = self.tally.essential();
        essential.present == essential.listed && self.differing.is_empty()
    }

    /// Higher is better. Two releases of equal rank cannot be told apart by the files.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let Tally { tiers: [required, optional, metadata], .. } = self.tally;
        let essential = self.tally.essential();
        let present = required.present + optional.present;
        (
            (present + self.tally.agreeing()).saturating_sub(self.differing.len()),
            self.tally.stating_version > 0,
            metadata.present + self.tally.confirmed_metadata,
            // Missing files contradict nothing, but a release with none missing fits better.
            essential.present == essential.listed,
            self.tally.same_name,
        )
    }

    /// Best first, and among equals the image's own distribution and then the smaller release.
    pub(super) fn order(&self, os: Option<&Os>) -> impl Ord + use<> {
        (Reverse(self.rank()), !self.is_built_for(os), self.tally.essential().listed)
    }

    /// False only for a package of another distribution or release than the image's.
    pub(super) fn is_built_for(&self, os: Option<&Os>) -> bool {
        let distro = self.release.qualifiers.get("distro");
        !self.is_foreign_to(os)
            && distro.zip(os.and_then(Os::distro)).is_none_or(|(learned, own)| *learned == own)
    }

    pub(super) fn is_foreign_to(&self, os: Option<&Os>) -> bool {
        let vendor = self.release.vendor.as_ref().filter(|_| self.release.ecosystem.is_os());
        vendor.zip(os).is_some_and(|(vendor, os)| *vendor != os.id)
    }
}
