//! A queue of keys that is fair to namespaces.
//!
//! It holds a key at most once and gives it to one worker at a time, so its length is bounded by
//! the number of reports however many events arrive. [`schedule`] has the rules, and this file
//! adds the clock and the waiting.

mod schedule;
#[cfg(test)]
mod tests;

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::key::Key;
use schedule::Schedule;
pub use schedule::WorkResult;

pub struct Queue {
    pub name: &'static str,
    schedule: Mutex<Schedule>,
    wakeup: Notify,
}

impl Queue {
    pub fn new(name: &'static str, workers: usize, max_backoff: Duration) -> Self {
        let schedule = Mutex::new(Schedule::new(workers, max_backoff));
        Self { name, schedule, wakeup: Notify::new() }
    }

    /// Adds a worker for namespaces that would otherwise wait behind the slow work of others.
    #[must_use]
    pub fn with_spare_worker(mut self) -> Self {
        self.schedule.get_mut().has_spare = true;
        self
    }

    /// Returns the number of tasks that should call [`pop`](Self::pop).
    pub fn capacity(&self) -> usize {
        self.schedule.lock().capacity()
    }

    /// Queues the key, unless its work failed and it is waiting for its retry.
    pub fn push(&self, key: Key) {
        self.schedule.lock().push(key);
        self.wakeup.notify_one();
    }

    pub fn push_after(&self, key: Key, wait: Duration) {
        self.schedule.lock().push_at(key, Instant::now() + wait);
        self.wakeup.notify_one();
    }

    /// Waits for a key, which is the caller's until [`finish`](Self::finish).
    pub async fn pop(&self) -> Key {
        loop {
            let next_chance = {
                let (mut schedule, now) = (self.schedule.lock(), Instant::now());
                if let Some(key) = schedule.pop(now) {
                    // Another worker takes over the rest of the line, and the timers.
                    self.wakeup.notify_one();
                    return key;
                }
                schedule.next_chance(now)
            };
            match next_chance {
                Some(time) => drop(tokio::time::timeout_at(time, self.wakeup.notified()).await),
                None => self.wakeup.notified().await,
            }
        }
    }

    /// Returns whether the work on `key` should stop, and end as [`WorkResult::Yielded`].
    pub fn must_yield(&self, key: &Key) -> bool {
        self.schedule.lock().must_yield(key, Instant::now())
    }

    pub fn finish(&self, key: Key, ending: WorkResult) {
        self.schedule.lock().finish(key, ending, Instant::now());
        self.wakeup.notify_one();
    }

    /// Counts the keys that wait for a worker or a retry, and those that have a worker.
    pub fn load(&self) -> (usize, usize) {
        self.schedule.lock().load()
    }
}
