//! Why an image has no results, and when to try again.

use std::time::Duration;

use layerprint_scanner::image::{self, Class};
use layerprint_scanner::layer::limits::Exceeded;
use layerprint_scanner::scan;
use layerprint_scanner::text::printable;

use crate::api::fit::clip;

/// What an Event's note may hold.
const MESSAGE_BYTES: usize = 1000;
const FIRST_WAIT: Duration = Duration::from_secs(1);

/// The reasons for results that were found, but are not stored whole.
pub const CHUNKS_LOST: &str = "ChunksLost";
pub const QUOTA_EXCEEDED: &str = "QuotaExceeded";
pub const WRITE_REFUSED: &str = "WriteRefused";

/// Tenants read it, so it holds no secret and nothing of another namespace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// One stable word, for conditions, Events and metrics.
    pub reason: &'static str,
    pub message: String,
    pub class: Class,
}

impl Failure {
    pub fn new(reason: &'static str, class: Class, message: &str) -> Self {
        Self { reason, class, message: clip(&printable(message), MESSAGE_BYTES) }
    }

    #[must_use]
    pub fn with_remark(self, remark: &str) -> Self {
        Self::new(self.reason, self.class, &format!("{}; {remark}", self.message))
    }

    /// Whether the registry only said that the image is not there for this caller.
    pub fn is_refusal(&self) -> bool {
        matches!(self.reason, "Unauthorized" | "ImageNotFound")
    }
}

impl From<image::Error> for Failure {
    fn from(error: image::Error) -> Self {
        Self::new(error.reason(), error.class(), &error.to_string())
    }
}

impl From<scan::Error> for Failure {
    fn from(error: scan::Error) -> Self {
        let failure = Self::new(error.reason(), error.class(), &error.to_string());
        if !matches!(error, scan::Error::TooLarge(Exceeded::Memory(_))) {
            return failure;
        }
        // Only a restart with other settings mends this, and each attempt costs a large pull.
        Self { class: Class::Wait(Duration::from_hours(24)), ..failure }
            .with_remark("raise the operator's memory limit")
    }
}

/// Doubles with each failure up to `longest`, less up to a quarter so that retries spread out.
pub fn backoff(failures: u32, longest: Duration) -> Duration {
    let doubled = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(failures));
    doubled.min(longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}
