//! Files that an extractor wants only under the name that a link gives them, as in images made with
//! ostree. Links depend on the whole image, so these extracts are kept apart from the layer's
//! index.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::body::Pass;
use super::entries::for_each_entry;
use super::limits::Exceeded;
use super::{Budget, Error, Extractors, FileTree, split_path};

/// A link that an extractor wants, whose target it did not read in the first pass.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnreadLink {
    /// This is the target's position in its layer.
    pub(super) entry: u32,
    pub(super) path: String,
    pub(super) extractor: String,
}

/// The extracts of the link targets in one layer. They depend only on that layer and on the links.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkedExtracts(Vec<(UnreadLink, Vec<u8>)>);

impl LinkedExtracts {
    /// Returns each extract for the link at `path`, with its extractor's id.
    pub(super) fn of(
        &self,
        entry: u32,
        path: impl FnOnce() -> String,
    ) -> impl Iterator<Item = (&str, &[u8])> {
        let path = if self.0.is_empty() { String::new() } else { path() };
        let first = self.0.partition_point(|(link, _)| (link.entry, &link.path) < (entry, &path));
        let own = self.0[first..].iter();
        let own = own.take_while(move |(link, _)| link.entry == entry && link.path == path);
        own.map(|(link, bytes)| (link.extractor.as_str(), bytes.as_slice()))
    }

    pub fn charge_to(&self, budget: &Budget) -> Result<(), Exceeded> {
        self.0.iter().try_for_each(|(link, bytes)| budget.keep(1, link.path.len() + bytes.len()))
    }
}

impl FileTree<'_> {
    /// Returns the unread links in order, keyed by the layer that holds their targets.
    pub fn unread_links(
        &self,
        extractors: Extractors<'_>,
        budget: &Budget,
    ) -> Result<BTreeMap<usize, BTreeSet<UnreadLink>>, Exceeded> {
        let mut unread = BTreeMap::<_, BTreeSet<_>>::new();
        for node in self.links.iter().map(|&id| self.node(id)) {
            let Some(origin) = self.file_behind(node) else { continue };
            let path = node.path();
            for extractor in extractors.iter().filter(|extractor| extractor.follows_link(&path)) {
                if node.extract(extractor.id()).is_none() && node.is_present() {
                    budget.keep(1, path.len())?;
                    let (path, extractor) = (path.clone(), extractor.id().to_owned());
                    let link = UnreadLink { entry: origin.entry, path, extractor };
                    unread.entry(origin.layer as usize).or_default().insert(link);
                }
            }
        }
        Ok(unread)
    }
}

/// Reads a layer again for the targets of `links`.
pub fn read_linked_files(
    blob: impl Read + Send,
    extractors: Extractors<'_>,
    budget: &Budget,
    links: &BTreeSet<UnreadLink>,
) -> Result<LinkedExtracts, Error> {
    let (mut links, mut found, mut number) = (links.iter().peekable(), Vec::new(), 0);
    for_each_entry(blob, budget, |_, entry| {
        // Links with the same file name share one read, because there may be thousands of them.
        let own = links.peeking_take_while(|link| link.entry == number);
        let link_groups = own.into_group_map_by(|link| (split_path(&link.path).1, &link.extractor));
        let link_groups = link_groups.into_values().collect_vec();
        number += 1;
        if link_groups.is_empty() {
            return Ok(());
        }
        let views = link_groups.iter().filter_map(|links| {
            let extractor = extractors.iter().find(|it| it.id() == links[0].extractor)?;
            Some((*extractor, links[0].path.as_str()))
        });
        let pass = Pass { extractors, budget, depth: 0 };
        let path = &link_groups[0][0].path;
        let examined =
            entry.read_file(path, |stream, file| pass.examine_as(views, stream, file))?;
        for (view, _, bytes) in examined.extracts {
            for &link in &link_groups[view] {
                budget.keep(0, bytes.len())?;
                found.push((link.clone(), bytes.clone()));
            }
        }
        Ok(())
    })?;
    found.sort();
    Ok(LinkedExtracts(found))
}
