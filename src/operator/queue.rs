//! A queue of keys that is fair to namespaces.
//!
//! It holds a key at most once and gives it to one worker at a time, so its length is bounded by
//! the number of reports however many events arrive. Namespaces take turns, and none may keep
//! every worker busy, so one tenant's slow images cannot hold up another's.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::failure::backoff;
use super::key::Key;

pub struct Queue {
    pub name: &'static str,
    pub workers: usize,
    longest_backoff: Duration,
    state: Mutex<State>,
    stirred: Notify,
}

#[derive(Default)]
struct State {
    /// Namespaces with waiting keys, in the order of their turns.
    turns: VecDeque<Arc<str>>,
    lines: HashMap<Arc<str>, VecDeque<Key>>,
    /// The keys in `lines`, and the active keys that were pushed again.
    waiting: HashSet<Key>,
    active: HashSet<Key>,
    /// The same timers, by time and by key.
    timers: BTreeSet<(Instant, Key)>,
    due: HashMap<Key, Instant>,
    failures: HashMap<Key, u32>,
}

impl Queue {
    pub fn new(name: &'static str, workers: usize, longest_backoff: Duration) -> Self {
        Self { name, workers, longest_backoff, state: Mutex::default(), stirred: Notify::new() }
    }

    /// A key whose work failed keeps waiting for its retry.
    pub fn push(&self, key: Key) {
        let mut state = self.state.lock();
        if !state.failures.contains_key(&key) || !state.due.contains_key(&key) {
            state.admit(key);
            self.stirred.notify_one();
        }
    }

    pub fn push_after(&self, key: Key, wait: Duration) {
        self.state.lock().set_timer(key, Instant::now() + wait);
        self.stirred.notify_one();
    }

    /// Waits for a key, which is the caller's until [`finish`](Self::finish).
    pub async fn pop(&self) -> Key {
        loop {
            let next_timer = {
                let mut state = self.state.lock();
                state.fire_timers(Instant::now());
                if let Some(key) = state.next(self.workers.saturating_sub(1).max(1)) {
                    // Another worker takes over the rest of the line, and the timers.
                    self.stirred.notify_one();
                    return key;
                }
                state.timers.first().map(|&(time, _)| time)
            };
            match next_timer {
                Some(time) => drop(tokio::time::timeout_at(time, self.stirred.notified()).await),
                None => self.stirred.notified().await,
            }
        }
    }

    /// After a failure the key comes back by itself, with backoff.
    pub fn finish(&self, key: Key, succeeded: bool) {
        let mut state = self.state.lock();
        state.active.remove(&key);
        let is_pushed_again = state.waiting.remove(&key);
        if succeeded {
            state.failures.remove(&key);
            if is_pushed_again {
                state.admit(key);
            }
        } else {
            let failures = state.failures.entry(key.clone()).or_default();
            let wait = backoff(*failures, self.longest_backoff);
            *failures = failures.saturating_add(1);
            state.set_timer(key, Instant::now() + wait);
        }
        self.stirred.notify_one();
    }

    /// The keys that wait for a worker or a retry, and those that have a worker.
    pub fn load(&self) -> (usize, usize) {
        let state = self.state.lock();
        let retries = state.failures.keys().filter(|&key| state.due.contains_key(key));
        (state.waiting.len() + retries.count(), state.active.len())
    }
}

impl State {
    fn admit(&mut self, key: Key) {
        self.clear_timer(&key);
        if self.waiting.insert(key.clone()) && !self.active.contains(&key) {
            let line = self.lines.entry(Arc::clone(&key.namespace)).or_default();
            if line.is_empty() {
                self.turns.push_back(Arc::clone(&key.namespace));
            }
            line.push_back(key);
        }
    }

    /// The first key of the first namespace that has fewer than `share` active keys.
    fn next(&mut self, share: usize) -> Option<Key> {
        let busy = |namespace: &Arc<str>| {
            self.active.iter().filter(|key| key.namespace == *namespace).count()
        };
        let turn = self.turns.iter().position(|namespace| busy(namespace) < share)?;
        let namespace = self.turns.remove(turn)?;
        let line = self.lines.get_mut(&namespace)?;
        let key = line.pop_front()?;
        if line.is_empty() {
            self.lines.remove(&namespace);
        } else {
            self.turns.push_back(namespace);
        }
        self.waiting.remove(&key);
        self.active.insert(key.clone());
        Some(key)
    }

    fn set_timer(&mut self, key: Key, time: Instant) {
        self.clear_timer(&key);
        self.due.insert(key.clone(), time);
        self.timers.insert((time, key));
    }

    fn clear_timer(&mut self, key: &Key) {
        if let Some(time) = self.due.remove(key) {
            self.timers.remove(&(time, key.clone()));
        }
    }

    fn fire_timers(&mut self, now: Instant) {
        while let Some((_, key)) = self.timers.first().filter(|&&(time, _)| time <= now) {
            self.admit(key.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::{Duration, Key, Queue};

    fn key(text: &str) -> Key {
        Key { namespace: text[..1].into(), digest: text.into(), platform: None }
    }

    fn queue(workers: usize, keys: &[&str]) -> Queue {
        let queue = Queue::new("test", workers, Duration::from_millis(20));
        for text in keys {
            queue.push(key(text));
        }
        queue
    }

    fn take_all(queue: &Queue) -> Vec<String> {
        std::iter::from_fn(|| queue.pop().now_or_never())
            .map(|key| key.digest.to_string())
            .collect()
    }

    #[tokio::test]
    async fn namespaces_take_turns_and_none_gets_every_worker() {
        let queue = queue(3, &["a1", "a2", "a3", "a1", "b1"]);
        assert_eq!(take_all(&queue), ["a1", "b1", "a2"]);
        queue.finish(key("a1"), true);
        assert_eq!(take_all(&queue), ["a3"]);
    }

    #[tokio::test]
    async fn a_key_pushed_during_its_work_comes_back_once_afterwards() {
        let queue = queue(3, &["a1"]);
        assert_eq!(take_all(&queue), ["a1"]);
        (0..100).for_each(|_| queue.push(key("a1")));
        assert_eq!((take_all(&queue).len(), queue.load()), (0, (1, 1)));
        queue.finish(key("a1"), true);
        assert_eq!(take_all(&queue), ["a1"]);
    }

    #[tokio::test]
    async fn failed_work_comes_back_by_itself_and_leaves_nothing_behind() {
        let queue = queue(1, &["a1"]);
        queue.finish(queue.pop().await, false);
        assert_eq!(queue.load(), (1, 0));
        queue.finish(queue.pop().await, true);
        let state = queue.state.lock();
        assert!(state.failures.is_empty() && state.timers.is_empty() && state.lines.is_empty());
    }
}
