//! Weighs what metadata claims against what the files show.

use crate::declared::Declaration;
use crate::fingerprint::{Fit, Recognition, files_unlike_record, is_code};
use crate::inventory::{Ecosystem, Evidence};
use crate::layer::{FileTree, NodeId};

/// A Python package this large does not make a release that leaves every file as it was.
const TELLING_FILES: usize = 20;

pub enum Verdict<'a> {
    Verified,
    Declared,
    /// With the files that differ.
    Modified(Vec<NodeId>),
    /// With what the files are instead.
    Conflict(&'a Recognition),
    /// Its files are the ones that its own record lists for another version.
    Relabelled,
    /// It is what it claims, and another release's metadata was left beside it.
    Overwrote,
}

impl Verdict<'_> {
    pub fn evidence(&self) -> Evidence {
        match self {
            Self::Verified => Evidence::Verified,
            Self::Declared => Evidence::Declared,
            Self::Modified(_) => Evidence::Modified,
            Self::Conflict(_) | Self::Relabelled | Self::Overwrote => Evidence::Conflict,
        }
    }
}

/// `is_copy` is for a package that a vendor or a distribution ships, and may have patched.
pub fn judge<'a>(
    package: &Declaration,
    recognition: Option<&'a Recognition>,
    is_copy: bool,
    tree: &FileTree<'_>,
) -> Verdict<'a> {
    let claimed = recognition.and_then(|recognition| recognition.fit_of(package));
    let honest = if claimed.is_some_and(agrees) { Verdict::Verified } else { Verdict::Declared };
    if is_copy {
        return honest;
    }

    let mut differing = files_unlike_record(package, tree);
    let is_unlike_record = !differing.is_empty();
    let is_known_by_files =
        recognition.is_some_and(|found| found.is_settled) || claimed.is_some_and(agrees);
    if package.recorded_version.is_some() && !is_unlike_record && !is_known_by_files {
        return Verdict::Relabelled;
    }
    if let Some(recognition) = recognition.filter(|found| is_another_release(found.best(), package))
    {
        let actual = recognition.best();
        let is_disproved = match claimed {
            Some(claimed) => {
                !claimed.differing.is_empty()
                    || (recognition.is_settled && agreeing(claimed) < agreeing(actual))
            }
            None => {
                is_unlike_record
                    || package.recorded_version.is_some()
                    || (recognition.is_settled && rules_out_other_releases(actual, package, tree))
            }
        };
        if is_disproved {
            return Verdict::Conflict(recognition);
        }
    }

    // Another build of a release generates some sources anew, and its own record vouches for them.
    let is_another_build = |fit: &&Fit| !is_unlike_record && fit.tally.other_builds > 0;
    if let Some(claimed) = claimed.filter(|fit| !is_another_build(fit)) {
        let matters = |id: &&NodeId| !package.release.ecosystem.is_os() || is_program(**id, tree);
        differing.extend(claimed.differing.iter().filter(matters));
    }
    match (differing.is_empty(), &package.stale_version) {
        (false, _) => Verdict::Modified(differing),
        (true, Some(_)) => Verdict::Overwrote,
        (true, None) => honest,
    }
}

/// Whether the files agree with `fit`, which is not the release that `package` claims to be.
fn is_another_release(fit: &Fit, package: &Declaration) -> bool {
    package.release.version.is_some()
        && !fit.release.has_version_of(&package.release)
        && agrees(fit)
}

fn agreeing(fit: &Fit) -> usize {
    fit.tally.confirmed + fit.tally.same_size
}

fn agrees(fit: &Fit) -> bool {
    let essential = fit.tally.essential();
    let has_the_listed_paths = fit.tally.described == 0 && essential.present == essential.listed;
    fit.differing.is_empty() && (agreeing(fit) > 0 || has_the_listed_paths)
}

/// An unlearned release may have the very files of a learned one, if only its metadata changed.
/// This says whether that can be excluded.
fn rules_out_other_releases(actual: &Fit, package: &Declaration, tree: &FileTree<'_>) -> bool {
    let is_python = package.release.ecosystem == Ecosystem::Pypi;
    actual.tally.stating_version > 0
        || actual.tally.confirmed_changelogs > 0
        || (is_python && actual.tally.distinctive >= TELLING_FILES)
        || (is_python && only_the_version_was_edited(actual, package, tree))
}

fn only_the_version_was_edited(actual: &Fit, package: &Declaration, tree: &FileTree<'_>) -> bool {
    let length = |version: &Option<String>| version.as_ref().map_or(0, String::len) as u64;
    let found = tree
        .resolve(&package.location)
        .and_then(|node| node.child("METADATA").unwrap_or(node).content());
    actual.manifest_size.zip(found).is_some_and(|(learned, found)| {
        learned.saturating_add(length(&package.release.version))
            == found.size.saturating_add(length(&actual.release.version))
    })
}

/// Image builders edit a distribution's data files, such as `os-release`, as a matter of course.
fn is_program(id: NodeId, tree: &FileTree<'_>) -> bool {
    let node = tree.node(id);
    is_code(node.name()) || node.content().is_some_and(|content| content.executable)
}
