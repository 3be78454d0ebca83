//! Why one request failed, and whether to repeat it. No message holds a body or a signed URL.

use std::time::Duration;

use reqwest::{Response, StatusCode};
use url::{Position, Url};

use crate::http::{describe, find_cause, retry_after};
use crate::image::Error;
use crate::image::error::excerpt;

pub(super) struct Failure {
    /// A rate limit comes without its pause, which is for the caller to set.
    pub error: Error,
    /// The least wait before a repeat. `None` if a repeat is of no use.
    pub repeat_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, repeat_after: None }
    }
}

impl Failure {
    pub fn unavailable(host: &str, cause: impl Into<String>) -> Self {
        let error = Error::Unavailable { host: host.into(), cause: cause.into() };
        Self { error, repeat_after: Some(Duration::ZERO) }
    }

    pub fn of_status(host: &str, response: &Response) -> Self {
        let (status, host) = (response.status(), host.into());
        let error = match status {
            StatusCode::TOO_MANY_REQUESTS => Error::RateLimited { host, pause: Duration::ZERO },
            _ => Error::Unavailable { host, cause: format!("it answered HTTP {status}") },
        };
        let may_pass = crate::http::may_pass(status);
        let repeat_after = may_pass.then(|| retry_after(response.headers()).unwrap_or_default());
        Self { error, repeat_after }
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

/// The host and any port, fit for a message.
pub(super) fn authority(url: &Url) -> String {
    excerpt(&url[Position::BeforeHost..Position::AfterPort])
}
