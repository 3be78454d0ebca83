//! How well the files at an install root agree with one learned release.

use std::cmp::Reverse;

use crate::inventory::{Os, Release};
use crate::layer::NodeId;

/// This many of a package's paths do not come together by chance, even if most are pruned.
const MIN_PATHS_BEYOND_CHANCE: usize = 6;

/// The release's files of one tier, and how many of them are present.
#[derive(Debug, Clone, Copy, Default)]
pub struct Presence {
    pub listed: usize,
    pub present: usize,
}

/// The result of comparing the files at an install root with one learned release.
#[derive(Debug, Clone)]
pub struct Fit {
    pub release: Release,
    /// Whether it was learned from a copy inside another package, which may be rewritten or
    /// partial.
    pub is_vendored: bool,
    /// These files were found at the release's paths. Bytecode is included.
    pub files: Vec<NodeId>,
    /// The contents of these files contradict the release.
    pub differing: Vec<NodeId>,
    /// This is the learned size of the file that declares the release.
    pub manifest_size: Option<u64>,
    pub tally: Tally,
}

/// Counts of a release's files, by how they compare. Metadata files count only in their own tier,
/// in `confirmed_metadata` and in `confirmed_changelogs`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    /// The index is the [`Role::tier`](crate::fingerprint::Role).
    pub tiers: [Presence; 3],
    /// These files were learned with a size or a checksum.
    pub described: usize,
    /// These files have the learned contents.
    pub confirmed: usize,
    /// These files are confirmed, essential and not empty, so they are no coincidence.
    pub distinctive: usize,
    /// These are the confirmed programs and libraries.
    pub programs: usize,
    /// These are bytecode whose source had the learned size. An edit often keeps the size.
    pub same_size: usize,
    /// These are bytecode that says nothing of its source.
    pub unknown_bytecode: usize,
    /// These are native code that matches none of the learned builds.
    pub other_builds: usize,
    /// These built files have the exact name that was learned, not only the canonical one.
    pub same_name: usize,
    pub confirmed_metadata: usize,
    pub confirmed_changelogs: usize,
    pub missing_changelogs: usize,
    pub present_readmes: usize,
    /// These files state the release's version and do not contradict it.
    pub stating_version: usize,
    /// These two are the total size of the source files that are present, as learned and as found.
    pub learned_bytes: u64,
    pub found_bytes: u64,
}

impl Tally {
    /// Counts the files with the learned contents, or compiled from a source of the learned size.
    pub fn agreeing(&self) -> usize {
        self.confirmed + self.same_size
    }

    /// Whether a third of the essential files that are present agree, empty ones aside.
    pub(super) fn contents_agree(&self) -> bool {
        let agreeing = self.distinctive + self.same_size;
        agreeing > 0 && 3 * agreeing >= self.essential().present
    }

    pub(super) fn has_many_paths(&self) -> bool {
        self.essential().present >= MIN_PATHS_BEYOND_CHANCE
    }

    /// Counts the files that are present, but neither confirmed nor differing.
    pub fn unconfirmed(&self) -> usize {
        self.same_size + self.unknown_bytecode + self.other_builds
    }

    /// Returns the counts for the essential files, which are those of the release's lowest tier.
    pub fn essential(&self) -> Presence {
        self.tiers.into_iter().find(|tier| tier.listed > 0).unwrap_or_default()
    }
}

impl Fit {
    /// Whether something confirms the release, and nothing contradicts it.
    pub fn agrees(&self) -> bool {
        self.differing.is_empty()
            && (self.tally.agreeing() > 0 || (self.tally.described == 0 && self.is_complete()))
    }

    /// Whether every essential file is there, and none contradicts the release.
    pub(super) fn is_complete(&self) -> bool {
        let essential = self.tally.essential();
        essential.present == essential.listed && self.differing.is_empty()
    }

    /// A higher rank is a better fit. The files cannot tell two releases of equal rank apart.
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

    /// Sorts the best first. Ties go to the image's own distribution, then to the smaller release.
    pub(super) fn order(&self, os: Option<&Os>) -> impl Ord + use<> {
        (Reverse(self.rank()), !self.is_built_for(os), self.tally.essential().listed)
    }

    /// Returns false only for a package of another distribution or release than the image's.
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
