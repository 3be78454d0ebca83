//! The archives of the feed that are being fetched for the first time, and who waits for each.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::operator::Key;

/// Enough that a slow archive holds up no other, and few enough for the operator's memory.
const AT_ONCE: usize = 3;

pub struct Downloads {
    by_archive: Mutex<HashMap<&'static str, Download>>,
    turns: Semaphore,
}

#[derive(Default)]
struct Download {
    waiting: HashSet<Key>,
    is_late: bool,
}

impl Default for Downloads {
    fn default() -> Self {
        Self { by_archive: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

impl Downloads {
    /// Returns whether the caller is the first to wait, and so must start the download.
    pub fn wait_for(&self, archive: &'static str, key: &Key) -> bool {
        let mut all = self.by_archive.lock();
        let is_first = !all.contains_key(archive);
        all.entry(archive).or_default().waiting.insert(key.clone());
        is_first
    }

    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    pub fn is_late(&self, archive: &str) -> bool {
        self.by_archive.lock().get(archive).is_some_and(|download| download.is_late)
    }

    /// Returns the reports that wait.
    pub fn mark_late(&self, archive: &'static str) -> Vec<Key> {
        let mut all = self.by_archive.lock();
        let download = all.entry(archive).or_default();
        download.is_late = true;
        download.waiting.iter().cloned().collect()
    }

    /// Returns the reports that waited.
    pub fn end(&self, archive: &str) -> Vec<Key> {
        self.by_archive.lock().remove(archive).into_iter().flat_map(|it| it.waiting).collect()
    }
}
