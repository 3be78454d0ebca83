//! The version that a distribution's own code states.

use itertools::Itertools;
use pep440_rs::Version;

use super::module::{Module, exists_for_version, holds_version, is_bytecode};
use super::reader::is_package;
use super::recognition::BYTECODE_FOLDER;
use crate::declared::Declaration;
use crate::layer::{FileTree, Node, NodeId};

/// `None` unless all of `files` that speak for a whole top-level package or module agree.
pub fn stated_version<'t>(files: impl Iterator<Item = Node<'t>>, root: NodeId) -> Option<&'t str> {
    statements(files, root).map(|(_, version)| version).all_equal_value().ok()
}

/// The version that the code states, where the metadata claims another and is not its own.
///
/// About one wheel in sixty misstates its version, and its `RECORD` then vouches for both.
pub fn version_against(package: &Declaration, tree: &FileTree<'_>) -> Option<String> {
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
        files().any(|file| exists_for_version(file.name()))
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
        let speaks = folder.id() == root
            || (holds_version(file.name()) && is_package(folder) && !above.any(is_package));
        speaks.then(|| Some((file, Module::of(file).version?)))?
    })
}
