//! Which of a system package's files were replaced after it was installed.
//!
//! This is the one place that decides it. A replaced file is taken from the package, so the
//! distribution's fixes no longer count for it, and it is matched as whatever it now is.

use std::collections::BTreeSet;

use crate::layer::Node;

/// The layers that show when a system package was installed.
pub(super) struct Install<'a> {
    /// This is the median of the layers of the package's files.
    pub usual_layer: usize,
    /// This layer wrote the package's own file list, if it has one.
    pub list_layer: Option<usize>,
    /// These layers wrote to the package database.
    pub database_layers: &'a BTreeSet<usize>,
}

impl Install<'_> {
    /// Whether `file` was replaced after the package was installed.
    pub fn was_replaced(&self, file: Node<'_>) -> bool {
        // A layer that only changes a file's owner or mode repeats its contents.
        let is_same = |old: &Node<'_>| {
            old.content() == file.content() && old.link_target() == file.link_target()
        };
        let written = file.history().take_while(is_same).last().unwrap_or(file);
        let overwrote = written.history().nth(1).is_some();
        match self.list_layer {
            Some(listed) if overwrote => written.layer() > listed,
            // Some images copy a package's files in after its list.
            Some(listed) => written.layer() > listed.max(self.usual_layer),
            None => {
                written.layer() > self.usual_layer
                    || (overwrote && !self.database_layers.contains(&written.layer()))
            }
        }
    }
}

/// Returns the layers that wrote `database` or any file beside it, such as its log.
pub(super) fn layers_of(database: Node<'_>) -> BTreeSet<usize> {
    let files = database.parent().into_iter().flat_map(Node::children);
    files.flat_map(Node::history).map(Node::layer).collect()
}
