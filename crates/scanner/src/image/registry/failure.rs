//! Why one request failed, and whether to retry it. No message holds a body or a signed URL.

use std::time::Duration;

use reqwest::{Response, StatusCode};
use url::{Position, Url};

use crate::http::{describe, find_cause, retry_after};
use crate::image::Error;
use crate::image::error::excerpt;

pub(super) struct Failure {
    /// If this is `Error::RateLimited`, its pause is zero and the caller must set it.
    pub error: Error,
    /// A retry must wait at least this long. `None` means that a retry would not help.
    pub min_retry_delay: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, min_retry_delay: None }
    }
}

impl Failure {
    pub fn unavailable(host: &str, cause: impl Into<String>) -> Self {
        let error = Error::Unavailable { host: host.into(), cause: cause.into() };
        Self { error, min_retry_delay: Some(Duration::ZERO) }
    }

    pub fn of_status(host: &str, response: &Response) -> Self {
        let (status, host) = (response.status(), host.into());
        let error = match status {
            StatusCode::TOO_MANY_REQUESTS => Error::RateLimited { host, pause: Duration::ZERO },
            _ => Error::Unavailable { host, cause: format!("it answered HTTP {status}") },
        };
        let is_transient = crate::http::is_transient(status);
        let min_retry_delay =
            is_transient.then(|| retry_after(response.headers()).unwrap_or_default());
        Self { error, min_retry_delay }
    }

    pub fn of_transport(url: &Url, error: &reqwest::Error) -> Self {
        let (host, cause) = (authority(url), describe(error));
        match (find_cause(error), find_cause(error)) {
            (Some(Error::ForbiddenAddress(_)), _) => Error::ForbiddenAddress(host).into(),
            (_, Some(rustls::Error::InvalidMessage(_))) => {
                let cause = format!("{cause}; if that is intended, list it with --plain-http");
                Error::Tls { host, cause }.into()
            }
            (_, Some(_)) => Error::Tls { host, cause }.into(),
            _ if error.is_timeout() => Error::TimedOut(host).into(),
            _ => Self::unavailable(&host, cause),
        }
    }
}

/// Returns the host and any port, in a form that is safe in a message.
pub(super) fn authority(url: &Url) -> String {
    excerpt(&url[Position::BeforeHost..Position::AfterPort])
}
