//! Recent results and the scans under way, so that many namespaces cost one scan.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::operator::Key;
use crate::operator::outcome::Scanned;

/// This holds about a thousand typical images. An evicted one is scanned again from cached layers.
const MAX_BYTES: usize = 16 << 20;
/// Each result counts for this much in addition to its inventory.
const OVERHEAD_BYTES: usize = 1 << 10;

/// A cache of recent scan results, with the scans under way.
#[derive(Default)]
pub struct Results(Mutex<State>);

#[derive(Default)]
struct State {
    known: HashMap<String, Arc<Scanned>>,
    oldest_first: VecDeque<String>,
    bytes: usize,
    /// These keys wait for a scan under way, without holding a worker.
    waiters: HashMap<String, Vec<Key>>,
}

impl Results {
    pub fn get(&self, id: &str) -> Option<Arc<Scanned>> {
        self.0.lock().known.get(id).cloned()
    }

    pub fn put(&self, id: String, scanned: &Arc<Scanned>) {
        let size = |scanned: &Scanned| scanned.packed_sbom.len() + OVERHEAD_BYTES;
        let mut state = self.0.lock();
        if state.known.contains_key(&id) {
            return;
        }
        state.bytes += size(scanned);
        while state.bytes > MAX_BYTES
            && let Some(oldest) = state.oldest_first.pop_front()
        {
            state.bytes -= state.known.remove(&oldest).map_or(0, |old| size(&old));
        }
        state.oldest_first.push_back(id.clone());
        state.known.insert(id, Arc::clone(scanned));
    }

    /// Returns whether the caller must scan. If not, [`end`](Self::end) hands `key` to the scanner.
    pub fn begin(&self, id: &str, key: &Key) -> bool {
        let mut state = self.0.lock();
        match state.waiters.get_mut(id) {
            Some(waiters) => {
                waiters.push(key.clone());
                false
            }
            None => state.waiters.insert(id.to_owned(), Vec::new()).is_none(),
        }
    }

    pub fn end(&self, id: &str) -> Vec<Key> {
        self.0.lock().waiters.remove(id).unwrap_or_default()
    }
}
