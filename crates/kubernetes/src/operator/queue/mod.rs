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
pub use schedule::Ending;
use schedule::Schedule;

pub struct Queue {
    pub name: &'static str,
    schedule: Mutex<Schedule>,
    stirred: Notify,
}

impl Queue {
    pub fn new(name: &'static str, workers: usize, longest_backoff: Duration) -> Self {
        let schedule = Mutex::new(Schedule::new(workers, longest_backoff));
        Self { name, schedule, stirred: Notify::new() }
    }

    /// Adds a worker for namespaces that would otherwise wait behind the slow work of others.
    #[must_use]
    pub fn with_spare_worker(mut self) -> Self {
        self.schedule.get_mut().has_spare = true;
        self
    }

    /// The number of tasks that should call [`pop`](Self::pop).
    pub fn capacity(&self) -> usize {
        self.schedule.lock().capacity()
    }

    /// A key whose work failed keeps waiting for its retry.
    pub fn push(&self, key: Key) {
        self.schedule.lock().push(key);
        self.stirred.notify_one();
    }

    pub fn push_after(&self, key: Key, wait: Duration) {
        self.schedule.lock().push_at(key, Instant::now() + wait);
        self.stirred.notify_one();
    }

    /// Waits for a key, which is the caller's until [`finish`](Self::finish).
    pub async fn pop(&self) -> Key {
        loop {
            let next_chance = {
                let (mut schedule, now) = (self.schedule.lock(), Instant::now());
                if let Some(key) = schedule.pop(now) {
                    // Another worker takes over the rest of the line, and the timers.
                    self.stirred.notify_one();
                    return key;
                }
                schedule.next_chance(now)
            };
            match next_chance {
                Some(time) => drop(tokio::time::timeout_at(time, self.stirred.notified()).await),
                None => self.stirred.notified().await,
            }
        }
    }

    /// Whether the work on `key` should stop, and end as [`Ending::Yielded`].
    pub fn must_yield(&self, key: &Key) -> bool {
        self.schedule.lock().must_yield(key, Instant::now())
    }

    pub fn finish(&self, key: Key, ending: Ending) {
        self.schedule.lock().finish(key, ending, Instant::now());
        self.stirred.notify_one();
    }

    /// The keys that wait for a worker or a retry, and those that have a worker.
    pub fn load(&self) -> (usize, usize) {
        self.schedule.lock().load()
    }
}
