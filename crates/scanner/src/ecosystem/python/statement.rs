//! The version that a distribution's own code states.

use itertools::Itertools;
use pep440_rs::Version;

use super::module::{Module, is_bytecode, is_version_file, may_hold_version};
use super::reader::is_package;
use super::recognition::BYTECODE_FOLDER;
use crate::declared::Declaration;
use crate::layer::{FileTree, Node, NodeId};

/// Returns the version that the top-level packages and modules in `files` state, if they all agree.
pub fn stated_version<'t>(files: impl Iterator<Item = Node<'t>>, root: NodeId) -> Option<&'t str> {
    statements(files, root).map(|(_, version)| version).all_equal_value().ok()
}

/// Returns the version that the code states, if the metadata claims another and seems forged.
///
/// A mismatch is not enough: about one wheel in sixty misstates its version. Its `RECORD` then has
/// the hashes of both files.
pub fn contradicting_version(package: &Declaration, tree: &FileTree<'_>) -> Option<String> {
    let files = package.files.iter().map(|file| tree.node(file.node));
    let statements = statements(files, package.root?).collect_vec();
    let stated = statements.iter().map(|&(_, version)| version).all_equal_value().ok()?;
    let [own, claimed] = [stated, package.release.version.as_ref()?].map(str::parse::<Version>);
    let (own, claimed) = (own.ok()?, claimed.ok()?);
    if own.release().iter().zip(claimed.release().iter()).all(|(own, claimed)| own == claimed) {
        return None;
    }

    let metadata = tree.resolve(package.location.path()?)?;
    let record = metadata.parent()?.child("RECORD").map(Module::of).unwrap_or_default().hashes;
    let is_unrecorded = |file| Module::of(file).hashes.iter().any(|hash| !record.contains(hash));
    let files = || statements.iter().map(|&(file, _)| file);
    let is_forged = if record.is_empty() || files().all(|file| is_bytecode(file.name())) {
        files().any(|file| is_version_file(file.name()))
    } else {
        files().chain([metadata]).any(is_unrecorded)
    };
    is_forged.then(|| stated.to_owned())
}

fn statements<'t>(
    files: impl Iterator<Item = Node<'t>>,
    root: NodeId,
) -> impl Iterator<Item = (Node<'t>, &'t str)> {
    files.filter_map(move |file| {
        let folder = file.parent()?;
        let folder = if folder.name() == BYTECODE_FOLDER { folder.parent()? } else { folder };
        let mut above = folder.ancestors().skip(1).take_while(|outer| outer.id() != root);
        let is_top_level = folder.id() == root
            || (may_hold_version(file.name()) && is_package(folder) && !above.any(is_package));
        is_top_level.then(|| Some((file, Module::of(file).version?)))?
    })
}
