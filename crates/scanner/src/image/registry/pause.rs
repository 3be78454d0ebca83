//! Pauses the requests of a login that a registry rate-limits, without delaying other logins or
//! tenants.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::image::credentials::Credential;

/// A pause stops doubling at this length.
const MAX_BACKOFF_PAUSE: Duration = Duration::from_mins(15);
/// A registry's `Retry-After` is cut to the window of Docker Hub's quota.
const MAX_REQUESTED_PAUSE: Duration = Duration::from_hours(6);

/// The host, credential and tenant that a pause applies to.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Login {
    pub host: String,
    /// The password is included, so that knowing a user's name is not enough to pause that user.
    pub credential: Option<Credential>,
    /// Tenants share anonymous pulls and the administrator's credentials, and a registry may limit
    /// just one repository, which only one of them asked for.
    pub tenant: Option<String>,
}

pub(super) struct Pauses {
    first: Duration,
    by_login: Mutex<HashMap<Login, Pause>>,
}

struct Pause {
    until: Instant,
    length: Duration,
}

impl Pauses {
    pub fn new(first: Duration) -> Self {
        Self { first, by_login: Mutex::default() }
    }

    pub fn left(&self, login: &Login) -> Option<Duration> {
        self.by_login.lock().get(login)?.until.checked_duration_since(Instant::now())
    }

    /// Starts a pause and returns what is left of it. The length doubles if the last pause has only
    /// just ended, and is at least what the registry `asked`, up to `MAX_REQUESTED_PAUSE`.
    pub fn start(&self, login: Login, asked: Duration) -> Duration {
        self.start_at(login, asked, Instant::now())
    }

    fn start_at(&self, login: Login, asked: Duration, now: Instant) -> Duration {
        let mut by_login = self.by_login.lock();
        by_login.retain(|_, pause| now < pause.until + pause.length);
        let length = match by_login.get(&login) {
            // Requests that were already under way count as one refusal.
            Some(pause) if now < pause.until => return pause.until - now,
            Some(pause) => MAX_BACKOFF_PAUSE.min(pause.length * 2),
            None => self.first,
        };
        // Jitter keeps replicas from all retrying at once.
        let pause =
            length.max(asked.min(MAX_REQUESTED_PAUSE)) + length.mul_f64(fastrand::f64() / 4.0);
        by_login.insert(login, Pause { until: now + pause, length });
        pause
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Instant, Login, Pauses};

    #[test]
    fn a_pause_doubles_while_refusals_go_on_and_is_then_forgotten() {
        let (pauses, start) = (Pauses::new(Duration::from_secs(100)), Instant::now());
        let at = |seconds| {
            let now = start + Duration::from_secs(seconds);
            pauses.start_at(Login::default(), Duration::ZERO, now).as_secs()
        };
        assert!((100..=125).contains(&at(0)));
        assert!((50..=75).contains(&at(50)));
        assert!((200..=250).contains(&at(130)));
        assert!((100..=125).contains(&at(1000)));
        assert_eq!(pauses.left(&Login { host: "other".into(), ..Login::default() }), None);
    }
}
