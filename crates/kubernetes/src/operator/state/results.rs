//! Recent results and the scans under way, so that many namespaces cost one scan.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::operator::Key;
use crate::operator::outcome::Scanned;

/// About a thousand typical images. One that has dropped out is scanned again from cached layers.
const MAX_BYTES: usize = 16 << 20;
/// An allowance for all but the inventory.
const OVERHEAD_BYTES: usize = 1 << 10;

#[derive(Default)]
pub struct Results(Mutex<State>);

#[derive(Default)]
struct State {
    known: HashMap<String, Arc<Scanned>>,
    oldest_first: VecDeque<String>,
    bytes: usize,
    /// For each scan under way, the keys that wait for it without holding a worker.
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

    /// Whether the caller is to scan. If not, [`end`](Self::end) returns `key` to the one who is.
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
