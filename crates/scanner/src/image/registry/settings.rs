//! How registries are reached.

use std::path::PathBuf;
use std::time::Duration;

/// Settings for registries. Hosts are written as in a reference: `registry.example` or
/// `registry.example:5000`.
#[derive(Debug, Clone)]
pub struct Settings {
    /// These hosts are reached without TLS.
    pub plain_http: Vec<String>,
    /// These PEM files, or folders of them, are trusted as well as the system's authorities.
    pub ca_bundles: Vec<PathBuf>,
    /// Set this if references come from tenants. Reserved addresses are then refused, and a cached
    /// layer is used only if the same registry would let the pull fetch it.
    pub guard: bool,
    /// These hosts may have reserved addresses despite `guard`, as plain-HTTP hosts and mirrors
    /// may.
    pub allowed_hosts: Vec<String>,
    /// A response, and each 256 KiB of a layer, must arrive within this time.
    pub timeout: Duration,
    /// A request waits at most this long in total between retries, and then fails.
    pub max_retry_wait: Duration,
    /// A login is paused for this long when HTTP 429 outlasts `max_retry_wait`. The pause doubles while
    /// the 429s continue.
    pub first_pause: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            plain_http: Vec::new(),
            ca_bundles: Vec::new(),
            guard: true,
            allowed_hosts: Vec::new(),
            timeout: Duration::from_secs(30),
            // A waiting pull holds one of the operator's workers.
            max_retry_wait: Duration::from_secs(5),
            first_pause: Duration::from_secs(10),
        }
    }
}
