//! Leaves a registry alone after it answers 429, without holding up the others.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const LONGEST: Duration = Duration::from_mins(15);

pub(super) struct Pauses {
    first: Duration,
    by_host: Mutex<HashMap<String, Pause>>,
}

struct Pause {
    until: Instant,
    length: Duration,
}

impl Pauses {
    pub fn new(first: Duration) -> Self {
        Self { first, by_host: Mutex::default() }
    }

    pub fn left(&self, host: &str) -> Option<Duration> {
        let by_host = self.by_host.lock().unwrap_or_else(PoisonError::into_inner);
        by_host.get(host)?.until.checked_duration_since(Instant::now())
    }

    /// Starts a pause, twice as long if the last one has only just ended, and returns what is left.
    pub fn start(&self, host: &str) -> Duration {
        self.start_at(host, Instant::now())
    }

    fn start_at(&self, host: &str, now: Instant) -> Duration {
        let mut by_host = self.by_host.lock().unwrap_or_else(PoisonError::into_inner);
        by_host.retain(|_, pause| now < pause.until + pause.length);
        let length = match by_host.get(host) {
            // Requests that were already under way count as one refusal.
            Some(pause) if now < pause.until => return pause.until - now,
            Some(pause) => LONGEST.min(pause.length * 2),
            None => self.first,
        };
        // Replicas must not all come back at once.
        let jittered = length.mul_f64(1.0 + fastrand::f64() / 4.0);
        by_host.insert(host.to_owned(), Pause { until: now + jittered, length });
        jittered
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Instant, Pauses};

    #[test]
    fn a_pause_doubles_while_refusals_go_on_and_is_then_forgotten() {
        let (pauses, start) = (Pauses::new(Duration::from_secs(100)), Instant::now());
        let at = |seconds| pauses.start_at("a", start + Duration::from_secs(seconds)).as_secs();
        assert!((100..=125).contains(&at(0)));
        assert!((50..=75).contains(&at(50)));
        assert!((200..=250).contains(&at(130)));
        assert!((100..=125).contains(&at(1000)));
        assert_eq!(pauses.left("b"), None);
    }
}
