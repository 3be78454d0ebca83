//! Tracks the watches that have yet to list. An object not yet listed must not count as absent.

use std::collections::{HashMap, HashSet};

use kube::Resource;

use super::Index;

/// Identifies a watch by its kind's plural and its namespace, which is `None` if it affects all.
pub type ListingId = (String, Option<String>);

/// The state of a watch that has not finished listing. One that has finished has no entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    UnderWay,
    /// The API server forbids the watch, and the operator cannot work without it.
    Refused,
    /// The kind or the namespace is missing or forbidden, and the operator works without it.
    Absent,
}

pub(super) type Listings = HashMap<ListingId, Listing>;

impl Index {
    pub fn begin_listing(&mut self, id: ListingId) {
        self.listings.entry(id).or_insert(Listing::UnderWay);
    }

    pub fn refuse_listing(&mut self, id: ListingId) {
        self.listings.insert(id, Listing::Refused);
    }

    /// Lets work go on without the watch. Returns whether it was not already marked absent.
    pub fn mark_absent(&mut self, id: &ListingId) -> bool {
        let is_news = self.listings.insert(id.clone(), Listing::Absent) != Some(Listing::Absent);
        if is_news {
            self.resume(id);
        }
        is_news
    }

    pub fn end_listing(&mut self, id: &ListingId) {
        if self.listings.remove(id).is_some() {
            self.resume(id);
        }
    }

    pub fn is_listing(&self, id: &ListingId) -> bool {
        self.listings.get(id).is_some_and(|&state| state != Listing::Absent)
    }

    /// Returns whether every watch that affects `namespace` has listed. `None` means any namespace.
    pub fn is_synced(&self, namespace: Option<&str>) -> bool {
        !self.unlisted().any(|(own, _)| own.zip(namespace).is_none_or(|(own, other)| own == other))
    }

    /// Returns whether any work can be done. A target that has lost its Role stops no other.
    pub fn is_ready(&self) -> bool {
        let refused = self.unlisted().filter(|&(_, state)| state == Listing::Refused);
        let refused: HashSet<_> = refused.filter_map(|(namespace, _)| namespace).collect();
        self.members.count() > 0
            && self.unlisted().all(|(own, _)| own.is_some_and(|own| refused.contains(own)))
            && (refused.is_empty() || refused.len() < self.namespaces.known.len())
    }

    pub(super) fn is_absent<K: Resource<DynamicType = ()>>(&self, namespace: &str) -> bool {
        [None, Some(namespace.to_owned())].into_iter().any(|own| {
            self.listings.get(&(K::plural(&()).into_owned(), own)) == Some(&Listing::Absent)
        })
    }

    fn unlisted(&self) -> impl Iterator<Item = (Option<&str>, Listing)> {
        let pending = self.listings.iter().filter(|&(_, &state)| state != Listing::Absent);
        pending.map(|((_, namespace), &state)| (namespace.as_deref(), state))
    }

    fn resume(&mut self, (_, namespace): &ListingId) {
        self.update_all(namespace.as_deref(), |_, _| {});
        match namespace {
            Some(namespace) => self.touch_namespace(namespace),
            None => self.touch_namespaces(),
        }
    }
}
