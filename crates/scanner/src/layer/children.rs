//! Which nodes each folder holds, at about 20 bytes a node whatever the tree's shape.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::NodeId;
use super::tree::{ROOT, Slot};

/// The children of every folder. It holds only ids: a node's parent and name, which are its key,
/// stay in its [`Slot`].
#[derive(Debug, Default)]
pub(super) struct Children {
    /// Lookups use this table while layers are being stacked.
    by_name: HashTable<NodeId>,
    hasher: DefaultHashBuilder,
    /// After `arrange`, lookups use this list, which is sorted by parent and then by name. A search
    /// among neighbours misses the processor's cache far less often.
    ordered: Vec<NodeId>,
    /// Holds the start of each name in `ordered`, so that most comparisons need not read the name.
    initials: Vec<u64>,
    /// Holds where each node's children start in `ordered`, and finally where the last ones end.
    starts: Vec<u32>,
}

impl Children {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { by_name: HashTable::with_capacity(nodes), ..Self::default() }
    }

    pub fn find(&self, slots: &[Slot<'_>], parent: NodeId, name: &str) -> Option<NodeId> {
        if !self.starts.is_empty() {
            let (siblings, wanted) = (self.range(parent), initials(name));
            let (ids, initials) = (&self.ordered[siblings.clone()], &self.initials[siblings]);
            let first = initials.partition_point(|&other| other < wanted);
            let alike =
                &ids[first..first + initials[first..].partition_point(|&other| other == wanted)];
            return Some(
                alike[alike.binary_search_by(|id| slots[id.index()].name.cmp(name)).ok()?],
            );
        }
        let hash = self.hasher.hash_one((parent, name));
        let id = *self.by_name.find(hash, |&id| key(slots, id) == (parent, name))?;
        is_visible(slots, id).then_some(id)
    }

    /// Returns the node that `id` replaces.
    pub fn insert(&mut self, slots: &[Slot<'_>], id: NodeId) -> Option<NodeId> {
        let hash_of = |&id: &NodeId| self.hasher.hash_one(key(slots, id));
        let has_same_key = |&other: &NodeId| key(slots, other) == key(slots, id);
        let mut entry = self.by_name.entry(hash_of(&id), has_same_key, hash_of).or_insert(id);
        let old = std::mem::replace(entry.get_mut(), id);
        (old != id && is_visible(slots, old)).then_some(old)
    }

    pub fn remove(&mut self, slots: &[Slot<'_>], parent: NodeId, name: &str) {
        let hash = self.hasher.hash_one((parent, name));
        if let Ok(entry) = self.by_name.find_entry(hash, |&id| key(slots, id) == (parent, name)) {
            entry.remove();
        }
    }

    /// Prepares [`of`](Self::of), once the tree is complete. A counting sort in order of creation
    /// keeps the order of the tarball, in which names are usually sorted already.
    pub fn arrange(&mut self, slots: &[Slot<'_>]) {
        let mut is_listed = vec![false; slots.len()];
        for id in std::mem::take(&mut self.by_name) {
            is_listed[id.index()] = true;
        }
        let mut ids: Vec<_> = (0..).map(NodeId).take(slots.len()).collect();
        ids.retain(|&id| is_listed[id.index()] && is_visible(slots, id));

        self.starts = vec![0; slots.len() + 1];
        for id in &ids {
            self.starts[slots[id.index()].parent.index()] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.ordered = vec![ROOT; ids.len()];
        for &id in ids.iter().rev() {
            let start = &mut self.starts[slots[id.index()].parent.index()];
            *start -= 1;
            self.ordered[*start as usize] = id;
        }
        for range in self.starts.windows(2).filter(|range| range[1] - range[0] > 1) {
            let siblings = &mut self.ordered[range[0] as usize..range[1] as usize];
            siblings.sort_unstable_by_key(|id| slots[id.index()].name);
        }
        self.initials = self.ordered.iter().map(|id| initials(slots[id.index()].name)).collect();
    }

    /// Returns the children of `parent` in order of name.
    pub fn of(&self, parent: NodeId) -> &[NodeId] {
        &self.ordered[self.range(parent)]
    }

    fn range(&self, parent: NodeId) -> Range<usize> {
        self.starts[parent.index()] as usize..self.starts[parent.index() + 1] as usize
    }
}

/// Returns the first eight bytes of `name` as a number that sorts as the names do.
fn initials(name: &str) -> u64 {
    let padded =
        || name.bytes().zip((0..8).rev()).map(|(byte, at)| u64::from(byte) << (8 * at)).sum();
    name.as_bytes().first_chunk().map_or_else(padded, |&start| u64::from_be_bytes(start))
}

fn key<'a>(slots: &[Slot<'a>], id: NodeId) -> (NodeId, &'a str) {
    let slot = &slots[id.index()];
    (slot.parent, slot.name)
}

fn is_visible(slots: &[Slot<'_>], id: NodeId) -> bool {
    id >= slots[slots[id.index()].parent.index()].oldest_child
}
