//! Why an image has no results, and when to try again.

use std::time::Duration;

use layerprint_scanner::image::{self, Class};
use layerprint_scanner::layer::limits::Exceeded;
use layerprint_scanner::scan;
use layerprint_scanner::text::printable;

use super::events::MAX_NOTE_BYTES;
use crate::api::fit::clip;

const INITIAL_BACKOFF: Duration = Duration::from_secs(1);

/// These four reasons mark results that were found, but are not completely stored.
pub const CHUNKS_LOST: &str = "ChunksLost";
pub const QUOTA_EXCEEDED: &str = "QuotaExceeded";
pub const STORAGE_BUDGET: &str = "StorageBudget";
pub const WRITE_REFUSED: &str = "WriteRefused";

/// Why an image has no results. Tenants read it, so it must not leak secrets or other namespaces.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// The reason is one stable word, used in conditions, Events and metrics.
    pub reason: &'static str,
    pub message: String,
    pub class: Class,
}

impl Failure {
    pub fn new(reason: &'static str, class: Class, message: &str) -> Self {
        Self { reason, class, message: clip(&printable(message), MAX_NOTE_BYTES) }
    }

    #[must_use]
    pub fn with_remark(self, remark: &str) -> Self {
        Self::new(self.reason, self.class, &format!("{}; {remark}", self.message))
    }

    /// Returns whether no registry serves the image, so that only a node can show it.
    pub fn is_unserved(&self) -> bool {
        self.is_refusal()
            || matches!(
                self.reason,
                "ImageChanged"
                    | "RegistryUnavailable"
                    | "TLSFailed"
                    | "TimedOut"
                    | "ForbiddenAddress"
                    | "SourceBlocked"
            )
    }

    /// Returns whether the registry only said that this caller cannot have the image.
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
        // Only a restart with other settings fixes this, and each attempt costs a large pull.
        Self { class: Class::Wait(Duration::from_hours(24)), ..failure }
            .with_remark("raise the operator's memory limit")
    }
}

/// Returns a wait that doubles with each failure, up to `longest`. Up to a quarter is taken off at
/// random, so that retries spread out.
pub fn backoff(failures: u32, longest: Duration) -> Duration {
    let doubled = INITIAL_BACKOFF.saturating_mul(2_u32.saturating_pow(failures));
    doubled.min(longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}
