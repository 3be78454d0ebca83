//! Builds every HTTP client, so that all have the same trust and honour the same proxy variables.

mod trust;

use std::error::Error as StdError;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use rustls::CertificateError;

use crate::text::printable;
pub use trust::Error;
use trust::Trust;

const USER_AGENT: &str = concat!("layerprint/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CAUSE_CHARACTERS: usize = 200;

/// By default, only the system's authorities are trusted. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Http(Arc<Trust>);

impl Http {
    /// Also trusts the certificates in these PEM files, or folders of them.
    pub fn new(ca_bundles: &[PathBuf]) -> Result<Self, Error> {
        Ok(Self(Arc::new(Trust::read(ca_bundles)?)))
    }

    pub fn client(&self) -> reqwest::ClientBuilder {
        let builder = reqwest::Client::builder().tls_backend_preconfigured(self.0.config());
        builder.user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT)
    }

    pub fn blocking_client(&self) -> reqwest::blocking::ClientBuilder {
        self.client().into()
    }
}

/// The start of a body, which may be endless.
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

/// Whether the same request may get a better status later.
pub fn may_pass(status: StatusCode) -> bool {
    status.is_server_error()
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
}

/// How long a server asks to be left alone, whether it says so in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    })
}

/// Why a request failed, in plain words and without its URL, which may hold a secret.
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
    printable(&cause).chars().take(CAUSE_CHARACTERS).collect()
}

/// The first error of type `E` beneath `error`.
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

#[cfg(test)]
mod tests {
    use super::{Duration, HeaderMap, RETRY_AFTER, Timestamp, retry_after};

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        let read = |text: &str| {
            retry_after(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]))
                .map(|wait| wait.as_secs())
        };
        let in_an_hour =
            (Timestamp::now() + Duration::from_hours(1)).strftime("%a, %d %b %Y %T GMT");
        assert_eq!(read("120"), Some(120));
        assert!(matches!(read(&in_an_hour.to_string()), Some(3500..=3600)));
        assert_eq!(read("Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert_eq!(read("soon"), None);
    }
}
