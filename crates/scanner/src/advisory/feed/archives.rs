//! Handles a feed's archives one by one, for a caller that must not wait for a download.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Feed;
use crate::advisory::assess::rating_sources;
use crate::advisory::plan::{Plan, Task};
use crate::inventory::Sbom;

impl Feed {
    /// Returns the names of the archives that an inventory's findings depend on.
    pub fn archives_for(&self, sbom: &Sbom) -> BTreeSet<&'static str> {
        let plan = Plan::new(sbom, self.settings.rules);
        let lookups = plan.tasks().filter(Task::needs_advisories).flat_map(|it| it.route.lookups);
        let for_ratings = rating_sources(sbom, self.settings.rules, &self.snapshots());
        lookups.map(|lookup| lookup.database.name()).chain(for_ratings).collect()
    }

    /// Returns the time of the archive's newest advisory, or `None` if the archive is not indexed.
    pub fn newest_in(&self, archive: &str) -> Option<Timestamp> {
        let state = self.slots.get(archive)?.state.lock();
        state.snapshot.index.as_ref().map(|index| index.about.updated)
    }

    /// Whether [`Self::fetch_archive`] would have to ask the source.
    pub fn is_untried(&self, archive: &str) -> bool {
        self.slots.get(archive).is_some_and(|slot| slot.state.lock().tried.is_none())
    }

    /// Fetches one archive, unless it has been tried.
    pub fn fetch_archive(&self, archive: &str) {
        if let Some(slot) = self.slots.get(archive) {
            self.fetch(slot);
        }
    }
}
