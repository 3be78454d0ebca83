//! The one TLS implementation that the Kubernetes, registry and HTTP clients share.

/// Installs the crypto provider, which must precede building any client. Further calls do nothing.
#[expect(deprecated, reason = "ring is kube's default provider, and rustls allows only one")]
pub fn install_provider() {
    rustls::crypto::ring::default_provider().install_default().ok();
}
