//! Builds every HTTP client, so that all trust the same CAs and honour the same proxy variables.

mod resume;
mod retry;
mod trust;

use std::error::Error as StdError;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;
use rustls::CertificateError;

use crate::text::printable;
pub use resume::{Download, Resuming, backoff};
pub use retry::{is_transient, retry_after, send_with_retries};
pub use trust::Error;
use trust::Trust;

const USER_AGENT: &str = concat!("layerprint/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CAUSE_CHARS: usize = 200;

/// A builder of HTTP clients that is cheap to clone. By default, it trusts only the system's CAs.
#[derive(Debug, Clone, Default)]
pub struct Http(Arc<Trust>);

impl Http {
    /// Trusts the system's CAs and the certificates in these PEM files, or folders of them.
    pub fn new(ca_bundles: &[PathBuf]) -> Result<Self, Error> {
        Ok(Self(Arc::new(Trust::read(ca_bundles)?)))
    }

    /// Works like [`Self::new`], and presents a client certificate to servers that ask for one.
    pub fn mutual(ca_bundles: &[PathBuf], certificate: &Path, key: &Path) -> Result<Self, Error> {
        Ok(Self(Arc::new(Trust::read(ca_bundles)?.with_identity(certificate, key)?)))
    }

    pub fn client(&self) -> reqwest::ClientBuilder {
        let builder = reqwest::Client::builder().tls_backend_preconfigured(self.0.config());
        builder.user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT)
    }

    pub fn blocking_client(&self) -> reqwest::blocking::ClientBuilder {
        self.client().into()
    }
}

/// Reads at most `bytes` of the body, because a server can send an endless one.
pub async fn read_at_most(mut response: Response, bytes: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < bytes
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    body.truncate(bytes);
    Ok(body)
}

/// Says in plain words why a request failed. It leaves out the URL, which may hold a secret.
pub fn describe(error: &reqwest::Error) -> String {
    let cause = match (find_cause(error), error.status()) {
        (Some(rustls::Error::InvalidMessage(_)), _) => "it does not speak TLS".into(),
        (Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)), _) => {
            "its certificate is from an unknown authority; name that with --ca-bundle".into()
        }
        (Some(other), _) => other.to_string(),
        (None, Some(status)) => format!("it answered HTTP {status}"),
        _ if error.is_timeout() => "it is too slow or has stopped answering".into(),
        _ => causes(error).skip(1).last().map_or("the request failed".into(), ToString::to_string),
    };
    printable(&cause).chars().take(MAX_CAUSE_CHARS).collect()
}

/// Returns the first error of type `E` in the chain of causes.
pub fn find_cause<E: StdError + 'static>(error: &reqwest::Error) -> Option<&E> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    // `io::Error::source` skips the error that it wraps.
    std::iter::successors(Some(error as &dyn StdError), |&error| match error.downcast_ref() {
        Some(error) => io::Error::get_ref(error).map(|inner| inner as _),
        None => error.source(),
    })
}
