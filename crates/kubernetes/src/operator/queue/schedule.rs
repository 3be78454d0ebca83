//! Decides which key a free worker gets next.
//!
//! Namespaces take turns, and none may keep every worker busy. Several slow ones together could, so
//! a namespace with nothing under way then gets the spare worker. If that is taken too, the work
//! that started last yields, since it loses least. The earliest never yields, so all work ends.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::operator::failure::backoff;
use crate::operator::key::Key;

/// The spare worker is used only when no other has become free for this long.
pub const SPARE_AFTER: Duration = Duration::from_secs(1);
/// This is long enough for most images. A scan that yields loses the layers that it has begun.
pub const TIME_SLICE: Duration = Duration::from_secs(20);

/// How a worker's work on a key ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkResult {
    Done,
    /// The key comes back by itself, with backoff.
    Failed,
    /// The key goes to the back of the line, and makes no other work yield.
    Yielded,
}

#[derive(Debug, Default)]
pub struct Schedule {
    workers: usize,
    pub has_spare: bool,
    max_backoff: Duration,
    /// These namespaces have waiting keys, and are in the order of their turns.
    turns: VecDeque<Arc<str>>,
    lines: HashMap<Arc<str>, VecDeque<Key>>,
    /// This holds the keys in `lines`, and the active keys that were pushed again.
    waiting: HashSet<Key>,
    /// These keys have a worker. Each has its start time, and the earliest comes first.
    active: Vec<(Key, Instant)>,
    /// `timers` and `due` hold the same timers, by time and by key.
    timers: BTreeSet<(Instant, Key)>,
    due: HashMap<Key, Instant>,
    /// These keys' timers are for retries, which nothing may bring forward or put off.
    backing_off: HashSet<Key>,
    failures: HashMap<Key, u32>,
    yielded: HashSet<Key>,
}

impl Schedule {
    pub fn new(workers: usize, max_backoff: Duration) -> Self {
        Self { workers, max_backoff, ..Self::default() }
    }

    pub fn capacity(&self) -> usize {
        self.workers + usize::from(self.has_spare)
    }

    pub fn push(&mut self, key: Key) {
        if !self.backing_off.contains(&key) {
            self.admit(key);
        }
    }

    pub fn push_at(&mut self, key: Key, time: Instant) {
        if !self.backing_off.contains(&key) {
            self.set_timer(key, time);
        }
    }

    pub fn pop(&mut self, now: Instant) -> Option<Key> {
        while let Some((_, key)) = self.timers.first().filter(|&&(time, _)| time <= now) {
            self.admit(key.clone());
        }
        let turn = if self.active.len() < self.workers {
            let share = self.workers.saturating_sub(1).max(1);
            self.turns.iter().position(|namespace| self.busy(namespace) < share)?
        } else {
            self.spare_from().filter(|&time| time <= now)?;
            let idle = || self.turns.iter().position(|namespace| self.busy(namespace) == 0);
            self.first_newcomer().or_else(idle)?
        };
        let namespace = self.turns.remove(turn)?;
        let line = self.lines.get_mut(&namespace)?;
        let key = line.pop_front()?;
        if line.is_empty() {
            self.lines.remove(&namespace);
        } else {
            self.turns.push_back(namespace);
        }
        self.waiting.remove(&key);
        self.yielded.remove(&key);
        self.active.push((key.clone(), now));
        Some(key)
    }

    /// Returns when [`pop`](Self::pop) may give a key even if nothing else happens.
    pub fn next_chance(&self, now: Instant) -> Option<Instant> {
        let timer = self.timers.first().map(|&(time, _)| time);
        timer.into_iter().chain(self.spare_from().filter(|&time| time > now)).min()
    }

    pub fn must_yield(&self, key: &Key, now: Instant) -> bool {
        let is_due = |(last, since): &(Key, Instant)| last == key && *since + TIME_SLICE <= now;
        self.active.len() > self.workers
            && self.active.last().is_some_and(is_due)
            && self.first_newcomer().is_some()
    }

    pub fn finish(&mut self, key: Key, ending: WorkResult, now: Instant) {
        self.active.retain(|(other, _)| *other != key);
        let is_pushed_again = self.waiting.remove(&key);
        match ending {
            WorkResult::Done => {
                self.failures.remove(&key);
                if is_pushed_again {
                    self.admit(key);
                }
            }
            WorkResult::Yielded => {
                self.yielded.insert(key.clone());
                self.admit(key);
            }
            WorkResult::Failed => {
                let failures = self.failures.entry(key.clone()).or_default();
                let wait = backoff(*failures, self.max_backoff);
                *failures = failures.saturating_add(1);
                self.set_timer(key.clone(), now + wait);
                self.backing_off.insert(key);
            }
        }
    }

    pub fn load(&self) -> (usize, usize) {
        (self.waiting.len() + self.backing_off.len(), self.active.len())
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        let keys = self.lines.len() + self.due.len() + self.failures.len() + self.yielded.len();
        keys + self.turns.len() + self.timers.len() == 0 && self.load() == (0, 0)
    }

    fn busy(&self, namespace: &Arc<str>) -> usize {
        self.active.iter().filter(|(key, _)| key.namespace == *namespace).count()
    }

    /// Finds the first namespace in `turns` that has no worker and whose next key has not yielded.
    fn first_newcomer(&self) -> Option<usize> {
        self.turns.iter().position(|namespace| {
            let next = self.lines.get(namespace).and_then(VecDeque::front);
            self.busy(namespace) == 0 && next.is_some_and(|key| !self.yielded.contains(key))
        })
    }

    /// Returns when the spare worker may start, or `None` unless it is the only free one.
    fn spare_from(&self) -> Option<Instant> {
        let is_only_free = self.has_spare && self.active.len() == self.workers;
        self.active.last().filter(|_| is_only_free).map(|&(_, since)| since + SPARE_AFTER)
    }

    fn admit(&mut self, key: Key) {
        self.clear_timer(&key);
        if self.waiting.insert(key.clone()) && self.active.iter().all(|(other, _)| *other != key) {
            let line = self.lines.entry(Arc::clone(&key.namespace)).or_default();
            if line.is_empty() {
                self.turns.push_back(Arc::clone(&key.namespace));
            }
            line.push_back(key);
        }
    }

    fn set_timer(&mut self, key: Key, time: Instant) {
        self.clear_timer(&key);
        self.due.insert(key.clone(), time);
        self.timers.insert((time, key));
    }

    fn clear_timer(&mut self, key: &Key) {
        if let Some(time) = self.due.remove(key) {
            self.timers.remove(&(time, key.clone()));
            self.backing_off.remove(key);
        }
    }
}
