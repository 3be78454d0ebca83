//! The archives of the feed that are being fetched for the first time, and who waits for each.

use std::collections::{HashMap, HashSet};

use layerprint_scanner::advisory::ArchiveId;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::operator::Key;

/// This is enough that a slow archive holds up no other, and few enough for the operator's memory.
const MAX_CONCURRENT_DOWNLOADS: usize = 3;

pub struct Downloads {
    by_archive: Mutex<HashMap<ArchiveId, Download>>,
    turns: Semaphore,
}

#[derive(Default)]
struct Download {
    waiting: HashSet<Key>,
    is_late: bool,
}

impl Default for Downloads {
    fn default() -> Self {
        Self { by_archive: Mutex::default(), turns: Semaphore::new(MAX_CONCURRENT_DOWNLOADS) }
    }
}

impl Downloads {
    /// Returns whether the caller is the first to wait, and so must start the download.
    pub fn wait_for(&self, archive: &ArchiveId, key: &Key) -> bool {
        let mut all = self.by_archive.lock();
        let is_first = !all.contains_key(archive);
        all.entry(archive.clone()).or_default().waiting.insert(key.clone());
        is_first
    }

    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    pub fn is_late(&self, archive: &ArchiveId) -> bool {
        self.by_archive.lock().get(archive).is_some_and(|download| download.is_late)
    }

    /// Marks the download as overdue, and returns the reports that wait for it.
    pub fn mark_late(&self, archive: &ArchiveId) -> Vec<Key> {
        let mut all = self.by_archive.lock();
        let download = all.entry(archive.clone()).or_default();
        download.is_late = true;
        download.waiting.iter().cloned().collect()
    }

    /// Ends the download, and returns the reports that waited for it.
    pub fn end(&self, archive: &ArchiveId) -> Vec<Key> {
        self.by_archive.lock().remove(archive).into_iter().flat_map(|it| it.waiting).collect()
    }
}
