//! The running containers of one image in one namespace, and what the agents have said of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_protocol::checksum;

use crate::operator::pod::ImageUse;

/// A report waits this long for word of a new container, which spares a write that says "unknown".
const AWAIT_OBSERVATION: Duration = Duration::from_mins(1);

#[derive(Debug, Default)]
pub struct Containers {
    by_id: BTreeMap<Arc<str>, Container>,
    /// This is the time of the first change that the report may lack.
    changed_at: Option<Timestamp>,
    /// This counts the changes, so that one made during a write is not taken for written.
    revision: u32,
    written_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Container {
    pub image_use: Arc<ImageUse>,
    pub started: Timestamp,
    /// This is the agent's packed `Observation`, with its checksum.
    pub observation: Option<(u32, Arc<[u8]>)>,
    pub awaited_since: Timestamp,
}

/// A copy of the containers, for one write.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    pub containers: Vec<Container>,
    revision: u32,
}

impl Containers {
    /// Leaves a container that is already known as it is.
    pub fn insert(&mut self, id: Arc<str>, container: Container) {
        if !self.by_id.contains_key(&id) {
            self.touch(container.awaited_since);
            self.by_id.insert(id, container);
        }
    }

    pub fn remove(&mut self, id: &str, now: Timestamp) {
        if self.by_id.remove(id).is_some() {
            self.touch(now);
        }
    }

    pub fn observe(&mut self, id: &str, packed: &[u8], now: Timestamp) {
        if let Some(container) = self.by_id.get_mut(id) {
            container.observation = Some((checksum(packed), packed.into()));
            self.touch(now);
        }
    }

    /// Drops an observation. If another is `expected`, the report waits for that.
    pub fn forget(&mut self, id: &str, is_expected: bool, now: Timestamp) {
        if let Some(container) = self.by_id.get_mut(id) {
            if is_expected {
                container.awaited_since = now;
            }
            if container.observation.take().is_some() {
                self.touch(now);
            }
        }
    }

    pub fn held(&self, id: &str) -> Option<u32> {
        Some(self.by_id.get(id)?.observation.as_ref()?.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Container> {
        self.by_id.values()
    }

    /// Returns when the report should next be brought up to date, which is at most every `interval`.
    pub(super) fn write_due(
        &mut self,
        is_report_observed: bool,
        interval: Duration,
        now: Timestamp,
    ) -> Option<Timestamp> {
        if is_report_observed == self.by_id.is_empty() && self.changed_at.is_none() {
            self.touch(now);
        }
        let changed_at = self.changed_at?;
        let awaited = self.iter().filter(|it| it.observation.is_none()).map(|it| it.awaited_since);
        let patience = awaited.max().map(|since| since.min(changed_at) + AWAIT_OBSERVATION);
        Some((self.written_at + interval).max(patience.unwrap_or(changed_at)))
    }

    pub(super) fn observed(&self) -> Observed {
        Observed { containers: self.iter().cloned().collect(), revision: self.revision }
    }

    pub(super) fn wrote(&mut self, observed: &Observed, now: Timestamp) {
        self.changed_at = (observed.revision != self.revision).then_some(now);
        self.written_at = now;
    }

    fn touch(&mut self, now: Timestamp) {
        self.changed_at.get_or_insert(now);
        self.revision = self.revision.wrapping_add(1);
    }
}
