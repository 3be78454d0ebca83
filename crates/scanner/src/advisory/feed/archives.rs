//! Finds the archives that an inventory needs, for a caller that must not wait for a download.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Feed, origin};
use crate::advisory::assess::rating_sources;
use crate::advisory::plan::{Plan, Task};
use crate::advisory::rules::{Lookup, Role};
use crate::advisory::snapshot::Snapshot;
use crate::advisory::snapshots::{ArchiveId, Snapshots};
use crate::inventory::Sbom;

impl Feed {
    /// Returns the archives to fetch next for an inventory. What they hold may call for others.
    pub fn untried_for(&self, sbom: &Sbom) -> BTreeSet<ArchiveId> {
        let snapshots = self.snapshots();
        let plan = Plan::new(sbom, self.settings.rules, &snapshots);
        let (mut untried, mut needed) = (BTreeSet::new(), BTreeSet::new());
        for task in plan.tasks().filter(Task::needs_advisories) {
            let own = || task.route.lookups.iter().filter(|it| it.borrower.is_none());
            let is_awaited = |name| own().any(|it| is_untried_in(name, it, &snapshots));
            let are_all_absent =
                own().all(|it| snapshots.of(it).is_absent || it.role == Role::Borrows);
            for lookup in own().filter(|it| !it.database.successor().is_some_and(is_awaited)) {
                let Snapshot { id, is_tried, is_absent, .. } = snapshots.of(lookup);
                let is_missed =
                    are_all_absent && lookup.database.is_in_osv() && lookup.role != Role::Borrows;
                if !is_tried {
                    untried.insert(id);
                } else if is_missed || !is_absent {
                    needed.insert(id);
                }
            }
        }
        let slots = self.slots.read();
        needed.into_iter().filter_map(|id| slots.get(id)).for_each(|slot| slot.mark_needed());
        drop(slots);

        // Finding the rating sources takes a whole assessment, which is spared where it can be.
        let may_ask = |it: &Snapshot| {
            let mut sources = it.database.rating_sources().iter();
            it.index.as_ref().is_some_and(|index| !index.about.has_all_ratings)
                && sources.any(|name| !snapshots.at(name, "").is_tried)
        };
        if untried.is_empty() && snapshots.all().any(may_ask) {
            let asked = rating_sources(sbom, self.settings.rules, &snapshots);
            let asked = asked.into_iter().map(|name| snapshots.at(name, ""));
            untried.extend(asked.filter(|it| !it.is_tried).map(|it| &it.id));
        }
        untried.into_iter().cloned().collect()
    }

    /// Returns the databases that an inventory's findings depend on. Each has the time of its
    /// newest advisory, unless an archive of it is not indexed.
    pub fn editions_for(&self, sbom: &Sbom) -> BTreeMap<&'static str, Option<Timestamp>> {
        let snapshots = self.snapshots();
        let plan = Plan::new(sbom, self.settings.rules, &snapshots);
        let lookups = plan.tasks().filter(Task::needs_advisories).flat_map(|it| it.route.lookups);
        let searched = lookups.filter(|it| it.borrower.is_none()).map(|it| snapshots.of(&it));
        let for_ratings = rating_sources(sbom, self.settings.rules, &snapshots);
        let mut editions = BTreeMap::new();
        for snapshot in searched.chain(for_ratings.iter().map(|name| snapshots.at(name, ""))) {
            let newest = snapshot.index.as_ref().map(|index| index.about.updated);
            let oldest = editions.entry(snapshot.id.database).or_insert(newest);
            *oldest = newest.min(*oldest);
        }
        editions
    }

    /// Fetches one archive, unless it has been tried.
    pub fn fetch_archive(&self, archive: &ArchiveId) {
        // If the source turns out to be a built feed, the slots change and this one is gone.
        self.built(origin::MANIFEST_LIFETIME).ok();
        let slot = self.slots.read().get(archive).cloned();
        slot.inspect(|slot| slot.fetch(self));
    }
}

fn is_untried_in(database: &str, lookup: &Lookup, snapshots: &Snapshots) -> bool {
    lookup.database.name() == database && !snapshots.of(lookup).is_tried
}
