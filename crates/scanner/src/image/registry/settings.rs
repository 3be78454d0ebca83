//! How registries are reached.

use std::path::PathBuf;
use std::time::Duration;

/// Hosts are written as in a reference: `registry.example` or `registry.example:5000`.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Reached without TLS.
    pub plain_http: Vec<String>,
    /// PEM files, or folders of them, trusted beside the system's authorities.
    pub ca_bundles: Vec<PathBuf>,
    /// Whether references come from tenants. If so, reserved addresses are refused, and a cached
    /// layer serves only a pull that the same registry would let fetch it.
    pub guard: bool,
    /// Exempt from the guard's address rule, as plain-HTTP hosts and mirrors are.
    pub allowed_hosts: Vec<String>,
    /// The longest wait for an answer, and for each 256 KiB of a layer.
    pub timeout: Duration,
    /// The most that a request waits, in all, for a busy registry before it fails.
    pub patience: Duration,
    /// How long a login is paused once a 429 outlasts that. It doubles while they keep coming.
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
            patience: Duration::from_secs(5),
            first_pause: Duration::from_secs(10),
        }
    }
}
